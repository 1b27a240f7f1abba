package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"hash/crc32"
	"slices"
	"strings"
)

// A fault is one small change to the code.
type fault struct {
	Name string // "file: function: change", which stays the same when lines move
	Line int

	path  string
	start int // the bytes of the file that it wraps
	end   int
	open  string // what goes before them, with %d for the fault's number
	close string
	// An operator between start and end becomes what separates two arguments.
	operator, operatorEnd int
	separator             string
}

// operators gives the function of package planted that stands for each, and what that turns it into.
var operators = map[token.Token]struct{ function, wrong string }{
	token.LSS: {"Less", "<="}, token.LEQ: {"AtMost", "<"}, token.GTR: {"Greater", ">="}, token.GEQ: {"AtLeast", ">"},
	token.EQL: {"Negate", "!="}, token.NEQ: {"Negate", "=="}, token.LAND: {"And", "||"}, token.LOR: {"Or", "&&"},
	token.ADD: {"Add", "-"}, token.SUB: {"Subtract", "+"}, token.MUL: {"Multiply", "+"}, token.QUO: {"Divide", "*"},
	token.REM: {"Remainder", "/"}, token.AND: {"BitAnd", "|"}, token.OR: {"BitOr", "&"}, token.XOR: {"BitXor", "|"},
	token.AND_NOT: {"BitClear", "&"}, token.SHL: {"ShiftLeft", ">>"}, token.SHR: {"ShiftRight", "<<"},
}

// A finder lists the faults that one file could have. An enclosing fault comes before those inside it.
type finder struct {
	fset *token.FileSet
	pkg  *types.Package
	info *types.Info
	path string // from the module's root
	text []byte

	function string
	seen     map[string]int
	faults   []fault
}

func (f *finder) file(file *ast.File) []fault {
	f.seen = map[string]int{}
	for _, decl := range file.Decls {
		f.function = "var"
		if fn, ok := decl.(*ast.FuncDecl); ok {
			f.function = fn.Name.Name
			if fn.Recv != nil {
				receiver, _, _ := strings.Cut(strings.TrimPrefix(f.source(fn.Recv.List[0].Type), "*"), "[")
				f.function = receiver + "." + f.function
			}
		}
		ast.PreorderStack(decl, nil, f.visit)
	}
	return f.faults
}

func (f *finder) visit(n ast.Node, stack []ast.Node) bool {
	switch n := n.(type) {
	case *ast.GenDecl:
		return n.Tok == token.VAR // constants are fixed at compile time
	case *ast.ArrayType:
		return false
	case ast.Stmt:
		f.statement(n, stack[len(stack)-1])
	case ast.Expr:
		return f.expression(n, stack[len(stack)-1])
	}
	return true
}

// statement drops one that has an effect and declares nothing.
func (f *finder) statement(s ast.Stmt, parent ast.Node) {
	switch parent := parent.(type) {
	case *ast.BlockStmt, *ast.CaseClause:
	case *ast.CommClause:
		if parent.Comm == s {
			return
		}
	default:
		return
	}
	droppable := false
	switch s := s.(type) {
	case *ast.ExprStmt:
		droppable = !strings.HasPrefix(f.source(s), "panic(") // a function may need it to end
	case *ast.AssignStmt:
		droppable = s.Tok != token.DEFINE
	case *ast.BranchStmt:
		droppable = s.Tok == token.BREAK || s.Tok == token.CONTINUE
	case *ast.IncDecStmt, *ast.DeferStmt, *ast.GoStmt, *ast.SendStmt:
		droppable = true
	}
	if droppable {
		f.add(s, "drop "+quote(f.source(s)), fault{open: "if !planted.On(%d) { ", close: " }"})
	}
}

// expression reports whether there may be more faults inside e.
func (f *finder) expression(e ast.Expr, parent ast.Node) bool {
	if value := f.info.Types[e].Value; value != nil {
		if pair, ok := parent.(*ast.KeyValueExpr); !ok || pair.Key != e {
			f.constant(e, value)
		}
		return false
	}
	isCondition := false
	switch parent := parent.(type) {
	case *ast.IfStmt:
		if isCondition = parent.Cond == e; isCondition {
			f.add(e, "never "+quote(f.source(e)), call("Never"))
		}
	case *ast.ForStmt:
		isCondition = parent.Cond == e
	}
	if isCondition {
		f.add(e, "negate "+quote(f.source(e)), call("Negate"))
	}
	if b, ok := e.(*ast.BinaryExpr); ok && (!isCondition || operators[b.Op].function != "Negate") {
		f.binary(b)
	}
	return true
}

// constant flips true and false, and moves by one a whole number that is written with a literal.
func (f *finder) constant(e ast.Expr, value constant.Value) {
	source, where := f.source(e), " in "+quote(f.line(e))
	if source == "true" || source == "false" {
		if f.typeName(e) == "bool" {
			f.add(e, "flip "+source+where, call("Negate"))
		}
		return
	}
	hasLiteral := slices.ContainsFunc(slices.Collect(ast.Preorder(e)), func(n ast.Node) bool {
		literal, ok := n.(*ast.BasicLit)
		return ok && literal.Kind != token.STRING
	})
	name := f.typeName(e)
	if !hasLiteral || name == "" || !f.is(e, types.IsInteger) {
		return
	}
	if constant.Sign(value) == 0 || crc32.ChecksumIEEE([]byte(where))%2 == 0 {
		f.add(e, "add 1 to "+quote(source)+where, call("OneMore["+name+"]"))
	} else {
		f.add(e, "take 1 from "+quote(source)+where, call("OneLess["+name+"]"))
	}
}

func (f *finder) binary(b *ast.BinaryExpr) {
	op := operators[b.Op]
	change := call(op.function)
	switch b.Op {
	case token.EQL, token.NEQ:
	case token.LAND, token.LOR:
		change.separator, change.close = ", func() bool { return (", ") })"
	case token.LSS, token.LEQ, token.GTR, token.GEQ:
		change.separator = ","
	default:
		if !f.is(b, types.IsNumeric) {
			return
		}
		if name := f.typeName(b); name != "" { // in 1<<n, only the context gives the type
			change = call(op.function + "[" + name + "]")
		}
		change.separator = ","
	}
	change.operator = f.offset(b.OpPos)
	change.operatorEnd = change.operator + len(b.Op.String())
	f.add(b, fmt.Sprintf("%s %s to %s %s", quote(f.source(b.X)), b.Op, op.wrong, quote(f.source(b.Y))), change)
}

func call(function string) fault { return fault{open: "planted." + function + "(%d, ", close: ")"} }

func (f *finder) add(n ast.Node, description string, change fault) {
	change.Name = f.path + ": " + f.function + ": " + description
	if f.seen[change.Name]++; f.seen[change.Name] > 1 {
		change.Name += fmt.Sprintf(" #%d", f.seen[change.Name])
	}
	change.path, change.Line = f.path, f.fset.Position(n.Pos()).Line
	change.start, change.end = f.offset(n.Pos()), f.offset(n.End())
	f.faults = append(f.faults, change)
}

func (f *finder) is(e ast.Expr, kind types.BasicInfo) bool {
	basic, ok := f.info.TypeOf(e).Underlying().(*types.Basic)
	return ok && basic.Info()&kind != 0
}

// typeName returns how e's type is written where e stands, or "" if it has no name there.
func (f *finder) typeName(e ast.Expr) string {
	t := types.Default(f.info.TypeOf(e))
	name := types.TypeString(t, func(p *types.Package) string {
		if p == f.pkg {
			return ""
		}
		return p.Name()
	})
	if found, err := types.Eval(f.fset, f.pkg, e.Pos(), name); err != nil || !found.IsType() || !types.Identical(found.Type, t) {
		return ""
	}
	return name
}

func (f *finder) offset(p token.Pos) int { return f.fset.Position(p).Offset }

func (f *finder) source(n ast.Node) string {
	return string(f.text[f.offset(n.Pos()):f.offset(n.End())])
}

// line returns the line on which n starts, without its comment.
func (f *finder) line(n ast.Node) string {
	at := f.fset.Position(n.Pos())
	line, _, _ := strings.Cut(string(f.text[at.Offset-at.Column+1:]), "\n")
	line, _, _ = strings.Cut(line, " // ")
	return line
}

func quote(source string) string {
	return fmt.Sprintf("`%.100s`", strings.Join(strings.Fields(source), " "))
}

// plant returns a file's text with faults in it, each on the line where it was. The faults
// are those of every file in the order in which they were found, and are numbered from 1.
func plant(path string, text []byte, faults []fault) []byte {
	type edit struct {
		start, end int
		order      int // among edits at one place: inner faults close, an operator goes, outer faults open
		text       string
	}
	var edits []edit
	for i, f := range faults {
		if f.path != path {
			continue
		}
		id := i + 1
		edits = append(edits, edit{f.start, f.start, id, fmt.Sprintf(f.open, id)}, edit{f.end, f.end, -id, f.close})
		if f.separator != "" {
			edits = append(edits, edit{f.operator, f.operatorEnd, 0, f.separator})
		}
	}
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.order-b.order) })
	done := packageClause.FindIndex(text)[1]
	out := fmt.Appendf(nil, "%s; import %q", text[:done], plantedPackage)
	for _, e := range edits {
		out = append(append(out, text[done:e.start]...), e.text...)
		done = e.end
	}
	return append(out, text[done:]...)
}

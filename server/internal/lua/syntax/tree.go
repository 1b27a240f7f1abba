// Package syntax parses Lua 5.1 into a tree in which names are resolved and constants folded.
//
// The lines in the tree are those that the reference implementation reports in errors. It compiles
// in one pass, so an operation gets the line of the last token read when its code was due.
package syntax

// Variable is a local variable or a parameter.
type Variable struct {
	Name     string
	Owner    *Function
	Used     bool  // some expression names it
	Captured bool  // an inner function uses it
	Assigned bool  // it changes after its declaration
	Register uint8 // in its owner; for the compiler to fill in
}

// Expr is an expression: a pointer to one of the types that embed expr.
type Expr interface{ isExpr() }

type expr struct{}

func (expr) isExpr() {}

// Op is a unary or binary operator.
type Op uint8

// The operators. The arithmetic ones come first.
const (
	Add Op = iota
	Sub
	Mul
	Div
	Mod
	Pow
	Negate
	Concat
	Equal
	NotEqual
	Less
	LessEqual
	Greater
	GreaterEqual
	And
	Or
	Not
	Length
)

// The expressions.
type (
	// Nil is the literal nil.
	Nil struct{ expr }
	// Bool is true or false.
	Bool struct {
		expr
		Value bool
	}
	// Number is a numeral, or arithmetic on numerals.
	Number struct {
		expr
		Value float64
	}
	// String is a string literal or a field name.
	String struct {
		expr
		Value string
	}
	// Vararg is "...".
	Vararg struct{ expr }
	// Local names a variable of this function or of an enclosing one.
	Local struct {
		expr
		*Variable
	}
	// Global names a global variable.
	Global struct {
		expr
		Name string
		Line int
	}
	// Index is Object[Key].
	Index struct {
		expr
		Object, Key Expr
		Line        int
	}
	// Call is Callee(Args), or Callee:Method(Args).
	Call struct {
		expr
		Callee           Expr
		Method           string
		Args             []Expr
		Line, MethodLine int
	}
	// Single is a call or "..." in parentheses, which keep one value.
	Single struct {
		expr
		Inner Expr
	}
	// Unary is Op Operand.
	Unary struct {
		expr
		Op      Op
		Operand Expr
		Line    int
	}
	// Binary is Left Op Right.
	Binary struct {
		expr
		Op          Op
		Left, Right Expr
		Line        int
	}
	// Table is a table constructor.
	Table struct {
		expr
		Fields []Field
	}
	// Function is a function's definition, or a whole chunk.
	Function struct {
		expr
		Params   []*Variable
		Variadic bool
		UsesDots bool
		Arg      *Variable   // the implicit "arg" of a variadic function
		Upvalues []*Variable // what it and its inner functions use of the enclosing ones
		Body     []Stmt
		Line     int
	}
)

// Field is an entry of a table constructor. A positional one has no Key.
type Field struct {
	Key, Value Expr
	Line       int
}

// Stmt is a statement: a pointer to Call or to one of the types that embed stmt.
type Stmt interface{ isStmt() }

type stmt struct{}

func (stmt) isStmt()  {}
func (*Call) isStmt() {}

// The statements.
type (
	// Declare is "local Names = Values".
	Declare struct {
		stmt
		Names  []*Variable
		Values []Expr
	}
	// DeclareFunction is "local function Name".
	DeclareFunction struct {
		stmt
		Name     *Variable
		Function *Function
	}
	// Assign is "Targets = Values".
	Assign struct {
		stmt
		Targets, Values []Expr
		Line            int
	}
	// Do is a nested block.
	Do struct {
		stmt
		Body []Stmt
	}
	// If runs the body of the first clause that holds, or Else.
	If struct {
		stmt
		Clauses []Clause
		Else    []Stmt
	}
	// While tests, then runs its body.
	While struct {
		stmt
		Clause
		Line int
	}
	// Repeat runs its body, then tests within the body's scope.
	Repeat struct {
		stmt
		Clause
		Line int
	}
	// NumericFor is "for Name = Start, Limit, Step".
	NumericFor struct {
		stmt
		Name               *Variable
		Start, Limit, Step Expr
		Body               []Stmt
		Line               int
	}
	// GenericFor is "for Names in Values".
	GenericFor struct {
		stmt
		Names  []*Variable
		Values []Expr
		Body   []Stmt
		Line   int
	}
	// Return leaves the function.
	Return struct {
		stmt
		Values []Expr
	}
	// Break leaves the innermost loop.
	Break struct{ stmt }
)

// Clause is a condition and the block that it guards.
type Clause struct {
	Condition Expr
	Body      []Stmt
}

version: "2"
run:
  tests: true
linters:
  default: standard
  settings:
    errcheck:
      # These always return nil, so that a handler can end in `return c.Reply.Int(n)`.
      exclude-functions:
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).OK
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).Status
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).Error
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).Int
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).Int64
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).Flag
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).Bool
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).Bulk
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).Lend
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).BulkOrNull
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).Text
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).Texts
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).BulkInt
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).Double
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).SpelledDouble
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).BigNumber
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).Verbatim
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).Null
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).NullArray
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).Array
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).Set
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).Push
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).Map
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).Attributes
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).Pairs
        - (*github.com/understudy-db/understudy/server/internal/resp.Writer).Enclose
        - (*github.com/understudy-db/understudy/server/internal/command/handler.FieldMap).End
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0

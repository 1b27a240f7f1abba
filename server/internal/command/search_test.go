package command_test

import _ "github.com/understudy-db/understudy/server/search" // so that its rows are checked and listed too

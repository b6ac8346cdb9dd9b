package sqlerr

// The language.
const (
	Syntax             = "42601"
	NoSuchArray        = "42P01"
	ArrayExists        = "42P07"
	NoSuchColumn       = "42703"
	Ambiguous          = "42702"
	DuplicateName      = "42701"
	NoSuchFunction     = "42883"
	NoSuchObject       = "42704"
	TypeMismatch       = "42804"
	CannotCast         = "42846"
	WrongObjectKind    = "42809"
	NoSuchParameter    = "42P02"
	NotAllowed         = "42501"
	Unsupported        = "0A000"
	NestedTooDeeply    = "54001"
	ReadOnly           = "25006"
	ObjectIsRequired   = "2BP01"
	BadGrouping        = "42803"
	BadWindow          = "42P20"
	BadColumnReference = "42P10"
	DuplicateAlias     = "42712"
)

// The data.
const (
	Doubtful         = "22000" // a notice that strict mode has made an error
	DivisionByZero   = "22012"
	OutOfRange       = "22003"
	OutOfBounds      = "2202E"
	BadText          = "22P02"
	BadBinary        = "22P03"
	BadDatetime      = "22007"
	DatetimeOverflow = "22008"
	BadSubstring     = "22011"
	BadEscape        = "22025"
	BadRegexp        = "2201B"
	BadLogarithm     = "2201E"
	BadPower         = "2201F"
	TooManyRows      = "21000"
	BadUTF8          = "22021"
	BadArgument      = "22023"
	BadCopyData      = "22P04"
	NullNotAllowed   = "23502"
	Collision        = "23505"
)

// Transactions.
const (
	Conflict         = "40001"
	InTransaction    = "25001"
	NotInTransaction = "25P01"
)

// The server.
const (
	Cancelled    = "57014"
	ShuttingDown = "57P01"
	DiskFull     = "53100"
	OutOfMemory  = "53200"
	OverLimit    = "54000"
	LockTimeout  = "55P03"
	IO           = "58030"
	NoSuchFile   = "58P01"
	Corrupt      = "XX001"
	Internal     = "XX000"

	// OutcomeUnknown is the failure of a commit that may have happened all the same.
	OutcomeUnknown = "40003"
	NotInState     = "55000"
	ObjectInUse    = "55006"
)

package server

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/internal/cluster/tasks"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/lazyregexp"
	"arrayd/internal/sqlerr"
)

// setting is something that SET and SHOW know.
type setting struct {
	name, initial string
	// reported settings are sent to the client at the start and when they change.
	reported bool
	// check returns a new value in its usual spelling. Without it the setting is fixed.
	check func(value string) (string, error)
}

// The settings that the server itself looks at.
var (
	serverVersion            = &setting{"server_version", "", true, nil}
	chosenEngine             = &setting{"engine", tasks.Auto, false, checkEngine}
	statementTimeout         = &setting{"statement_timeout", "0", false, checkTimeout}
	lockTimeout              = &setting{"lock_timeout", "0", false, checkTimeout}
	idleTimeout              = &setting{"idle_session_timeout", "0", false, checkTimeout}
	idleInTransactionTimeout = &setting{"idle_in_transaction_session_timeout", "0", false, checkTimeout}
	leastMessage             = &setting{"client_min_messages", "notice", false, oneOf(messageLevels...)}
	timeZone                 = &setting{"TimeZone", "UTC", true, anyValue}
	sessionUser              = &setting{"session_authorization", "", true, nil}
	strictMode               = &setting{"strict", "off", false, checkBool}
	inHotStandby             = &setting{"in_hot_standby", "off", true, nil}
	defaultReadOnly          = &setting{"default_transaction_read_only", "off", true, checkBool}
	transactionReadOnly      = &setting{"transaction_read_only", "off", false, checkBool} // kept in the transaction
	defaultIsolation         = &setting{"default_transaction_isolation", readCommitted, false, checkIsolation}
	transactionIsolation     = &setting{"transaction_isolation", readCommitted, false, checkIsolation} // likewise
)

// messageLevels is the values of client_min_messages, from the least severe.
var messageLevels = []string{"debug5", "debug4", "debug3", "debug2", "debug", "debug1", "log", "info", "notice", "warning", "error"}

// allSettings is in the order of SHOW ALL.
var allSettings = slices.SortedFunc(slices.Values(slices.Concat(ownSettings, inertSettings)), func(a, b *setting) int {
	return strings.Compare(strings.ToLower(a.name), strings.ToLower(b.name))
})

// ownSettings change or describe what the server does.
var ownSettings = []*setting{
	{"application_name", "", true, anyValue},
	{"bytea_output", "hex", false, oneOf("hex")},
	leastMessage,
	{"client_encoding", "UTF8", true, checkEncoding},
	{"DateStyle", "ISO, MDY", true, checkDateStyle},
	defaultIsolation,
	defaultReadOnly,
	chosenEngine,
	idleInTransactionTimeout,
	idleTimeout,
	inHotStandby,
	{"integer_datetimes", "on", true, nil},
	{"is_superuser", "off", true, nil},
	{"lc_collate", "C", false, nil},
	lockTimeout,
	{"server_encoding", "UTF8", true, nil},
	serverVersion,
	{"server_version_num", "150000", false, nil},
	{"standard_conforming_strings", "off", true, checkBackslashes},
	statementTimeout,
	strictMode,
	sessionUser,
	timeZone,
	transactionIsolation,
	transactionReadOnly,
}

// inertSettings are sent or read by drivers, pools and tools, and have no effect. Each concerns something that arrayd lacks,
// or is a hint that may be ignored without harm. A setting that would change an answer does not belong here.
var inertSettings = []*setting{
	{"check_function_bodies", "on", false, checkBool},
	{"client_connection_check_interval", "0", false, checkTimeout},
	{"default_table_access_method", "heap", false, anyValue},
	{"default_tablespace", "", false, anyValue},
	{"default_transaction_deferrable", "off", false, checkBool},
	{"enable_seqscan", "on", false, checkBool},
	{"escape_string_warning", "off", false, checkBool},
	{"extra_float_digits", "1", false, anyValue},
	{"geqo", "off", false, checkBool},
	{"IntervalStyle", "postgres", true, anyValue},
	{"jit", "off", false, checkBool},
	{"lc_messages", "C", false, anyValue},
	{"lc_monetary", "C", false, anyValue},
	{"lc_numeric", "C", false, anyValue},
	{"lc_time", "C", false, anyValue},
	{"maintenance_work_mem", "64MB", false, anyValue},
	{"max_identifier_length", "63", false, nil},
	{"max_index_keys", "32", false, nil},
	{"max_parallel_workers_per_gather", "2", false, anyValue},
	{"plan_cache_mode", "auto", false, oneOf("auto", "force_generic_plan", "force_custom_plan")},
	{"row_security", "on", false, checkBool},
	{"search_path", "public", false, anyValue},
	{"ssl_renegotiation_limit", "0", false, oneOf("0")},
	{"synchronize_seqscans", "off", false, checkBool},
	{"synchronous_commit", "on", false, anyValue},
	{"tcp_keepalives_count", "0", false, anyValue},
	{"tcp_keepalives_idle", "0", false, anyValue},
	{"tcp_keepalives_interval", "0", false, anyValue},
	{"tcp_user_timeout", "0", false, anyValue},
	{"temp_buffers", "8MB", false, anyValue},
	{"transaction_deferrable", "off", false, checkBool},
	{"work_mem", "4MB", false, anyValue},
	{"xmloption", "content", false, oneOf("content", "document")},
}

func findSetting(name string) (*setting, error) {
	at := slices.IndexFunc(allSettings, func(s *setting) bool { return strings.EqualFold(s.name, name) })
	if at < 0 {
		return nil, sqlerr.New(sqlerr.NoSuchObject, "there is no setting %s", pgtext.Excerpt(name)).WithHint("SHOW ALL lists them.")
	}
	return allSettings[at], nil
}

func (s *setting) accept(value string) (string, error) {
	if s.check == nil {
		return "", sqlerr.New(fixedSetting, "%s cannot be changed", s.name)
	}
	return s.check(value)
}

func anyValue(value string) (string, error) {
	const longest = 1000
	if len(value) > longest {
		return "", sqlerr.New(sqlerr.BadArgument, "a setting may have %d bytes", longest)
	}
	return sendable(value), nil
}

// oneOf returns the check of a setting that takes one of some words, in any letter case.
func oneOf(words ...string) func(string) (string, error) {
	return func(value string) (string, error) {
		if word := strings.ToLower(value); slices.Contains(words, word) {
			return word, nil
		}
		return "", sqlerr.New(sqlerr.BadArgument, "expected %s, got %s", strings.Join(words, " or "), pgtext.Excerpt(value))
	}
}

func checkBool(value string) (string, error) {
	parsed, err := pgtext.Parse(array.Bool, value)
	if err != nil {
		return "", sqlerr.New(sqlerr.BadArgument, "expected on or off, got %s", pgtext.Excerpt(value))
	}
	return []string{"off", "on"}[parsed.Int], nil
}

func checkBackslashes(value string) (string, error) {
	value, err := checkBool(value)
	if value == "on" {
		return "", sqlerr.New(sqlerr.Unsupported, "standard_conforming_strings stays off: in AFL a backslash in a string escapes")
	}
	return value, err
}

func checkEncoding(value string) (string, error) {
	words := strings.FieldsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if !slices.Contains([]string{"UTF8", "UNICODE", "SQLASCII"}, strings.ToUpper(strings.Join(words, ""))) {
		return "", sqlerr.New(sqlerr.BadArgument, "the only encoding is UTF8, not %s", pgtext.Excerpt(value))
	}
	return "UTF8", nil
}

func checkDateStyle(value string) (string, error) {
	if !strings.HasPrefix(strings.ToUpper(value), "ISO") {
		return "", sqlerr.New(sqlerr.Unsupported, "the only DateStyle is ISO, not %s", pgtext.Excerpt(value))
	}
	return "ISO, MDY", nil
}

func checkEngine(value string) (string, error) {
	if engine := strings.ToLower(value); slices.Contains(tasks.Engines, engine) {
		return engine, nil
	}
	return "", sqlerr.New(sqlerr.BadArgument, "the engine is 'auto', 'local' or 'cluster', not %s", pgtext.Excerpt(value))
}

func checkIsolation(value string) (string, error) {
	if strings.EqualFold(value, "read uncommitted") {
		return readCommitted, nil
	}
	return oneOf(readCommitted, string(afl.RepeatableRead), string(afl.Serializable))(value)
}

var (
	timeoutPattern = lazyregexp.New(`^\s*(\d{1,10}(?:\.\d{1,9})?)\s*(|ms|s|min|h|d)\s*$`)
	timeoutUnits   = map[string]time.Duration{
		"": time.Millisecond, "ms": time.Millisecond, "s": time.Second, "min": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
	}
)

func parseTimeout(value string) (time.Duration, error) {
	const longest = 25 * 24 * time.Hour
	if parts := timeoutPattern().FindStringSubmatch(value); parts != nil {
		count, _ := strconv.ParseFloat(parts[1], 64)
		if timeout := count * float64(timeoutUnits[parts[2]]); timeout <= float64(longest) {
			return time.Duration(timeout), nil
		}
	}
	return 0, sqlerr.New(sqlerr.BadArgument, "a timeout takes milliseconds, or a time such as '30s' or '5min', up to 25 days; got %s", pgtext.Excerpt(value))
}

// checkTimeout spells a time in the largest unit that divides it, as PostgreSQL does.
func checkTimeout(value string) (string, error) {
	timeout, err := parseTimeout(value)
	if timeout == 0 {
		return "0", err
	}
	timeout = max(timeout.Round(time.Millisecond), time.Millisecond)
	units := []string{"d", "h", "min", "s", "ms"}
	unit := units[slices.IndexFunc(units, func(unit string) bool { return timeout%timeoutUnits[unit] == 0 })]
	return strconv.FormatInt(int64(timeout/timeoutUnits[unit]), 10) + unit, nil
}

package server

import (
	"maps"
	"strings"
	"time"

	"github.com/jackc/pgproto3/v2"

	"arrayd/afl"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/lazyregexp"
	"arrayd/internal/sqlerr"
	"arrayd/server/internal/wire"
)

// settings is a session's values. Each layer hides the one before it.
type settings struct {
	// initial is what the session started with in place of the defaults, session what SET gave, and local what SET LOCAL did.
	initial, session, local map[*setting]string
	// told is what the client has been sent, and stale is set if that may be out of date.
	told  map[*setting]string
	stale bool

	// zone is the value of TimeZone, which is kept so that it is looked up once.
	zone pgtext.Zone
}

// start takes the parameters of the start-up packet.
func (s *settings) start(version string, isolation afl.Isolation, parameters map[string]string) error {
	s.initial, s.session, s.local, s.told = map[*setting]string{}, map[*setting]string{}, map[*setting]string{}, map[*setting]string{}
	s.initial[serverVersion], s.initial[sessionUser] = version, parameters["user"]
	given, err := parseOptions(parameters["options"])
	if err != nil {
		return err
	}
	maps.Copy(given, parameters)
	if isolation != "" {
		if s.initial[defaultIsolation], err = defaultIsolation.accept(string(isolation)); err != nil {
			return err
		}
	}
	for name, value := range given {
		if name == "user" || name == "database" || name == "options" {
			continue
		}
		setting, err := findSetting(name)
		if err != nil {
			return err
		}
		if s.initial[setting], err = setting.accept(value); err != nil {
			return err
		}
	}
	s.changed()
	return nil
}

var (
	optionPattern = lazyregexp.New(`^\s*(?:-c\s*|--)([\w.-]+)=((?:\\.|[^\s\\])*)\s*`)
	optionEscape  = lazyregexp.New(`\\(.)`)
)

// parseOptions reads a series of "-c name=value" or "--name=value".
func parseOptions(text string) (map[string]string, error) {
	options := map[string]string{}
	for text = strings.TrimSpace(text); text != ""; {
		parts := optionPattern().FindStringSubmatch(text)
		if parts == nil {
			return nil, sqlerr.New(sqlerr.Syntax, "options takes -c name=value, not %s", pgtext.Excerpt(text))
		}
		options[strings.ReplaceAll(parts[1], "-", "_")] = optionEscape().ReplaceAllString(parts[2], "$1")
		text = text[len(parts[0]):]
	}
	return options, nil
}

func (s *settings) get(setting *setting) string { return s.getOr(setting, setting.initial) }

// getOr is [settings.get] with another default.
func (s *settings) getOr(setting *setting, fallback string) string {
	if value, ok := s.local[setting]; ok {
		return value
	}
	if value, ok := s.session[setting]; ok {
		return value
	}
	if value, ok := s.initial[setting]; ok {
		return value
	}
	return fallback
}

// atStart returns the value that RESET brings back.
func (s *settings) atStart(setting *setting) string {
	if value, ok := s.initial[setting]; ok {
		return value
	}
	return setting.initial
}

// savedSettings is what SET and SET LOCAL had given at some moment.
type savedSettings struct{ session, local map[*setting]string }

func (s *settings) save() savedSettings {
	return savedSettings{maps.Clone(s.session), maps.Clone(s.local)}
}

func (s *settings) restore(saved savedSettings) {
	s.session, s.local = maps.Clone(saved.session), maps.Clone(saved.local)
	s.changed()
}

func (s *settings) set(setting *setting, value string, local bool) {
	if local {
		s.local[setting] = value
	} else {
		s.session[setting] = value
		delete(s.local, setting)
	}
	s.changed()
}

func (s *settings) endTransaction() {
	if len(s.local) > 0 {
		clear(s.local)
		s.changed()
	}
}

func (s *settings) resetAll() {
	clear(s.session)
	clear(s.local)
	s.changed()
}

func (s *settings) changed() {
	s.stale = true
	if name := s.get(timeZone); name != s.zone.Name() {
		s.zone = pgtext.ZoneNamed(name)
	}
}

// duration returns the value of a timeout, of which 0 means none.
func (s *settings) duration(setting *setting) time.Duration { return durationOf(s.get(setting)) }

func durationOf(value string) time.Duration {
	if value == "0" { // Every statement asks, and this is the usual answer.
		return 0
	}
	timeout, _ := parseTimeout(value)
	return timeout
}

// report tells the client what it does not know yet.
func (s *settings) report(conn *wire.Conn) {
	if !s.stale {
		return
	}
	s.stale = false
	for _, setting := range allSettings {
		if told, ok := s.told[setting]; setting.reported && (!ok || told != s.get(setting)) {
			s.told[setting] = s.get(setting)
			conn.Send(&pgproto3.ParameterStatus{Name: setting.name, Value: s.told[setting]})
		}
	}
}

package pgcatalog

import (
	"cmp"
	"strconv"
	"strings"

	"arrayd/array"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

// This file has the functions that describe the session and its rights.

func init() {
	for _, name := range []string{"current_user", "session_user", "current_role", "user"} {
		defineFunction("name "+name+"()", 0, func(c *Catalogue, _ []array.Value) (any, error) { return c.user(), nil })
	}
	defineFunction("name current_database()", 0, always(databaseName))
	defineFunction("name current_catalog()", 0, always(databaseName))
	defineFunction("name current_schema()", 0, always(publicNamespace.name))
	defineFunction("text[] current_schemas(bool)", 0, func(_ *Catalogue, args []array.Value) (any, error) {
		return choose(args[0].Int != 0, "{pg_catalog,public}", "{public}"), nil
	})
	defineFunction("text version()", 0, func(c *Catalogue, _ []array.Value) (any, error) {
		version, _ := c.setting("server_version")
		return "PostgreSQL " + cmp.Or(version, "15.0 (arrayd)"), nil
	})
	defineFunction("text current_setting(text, bool?)", 0, func(c *Catalogue, args []array.Value) (any, error) {
		switch value, ok := c.setting(args[0].Text); {
		case ok:
			return value, nil
		case len(args) > 1 && args[1].Int != 0:
			return nil, nil
		case c.connection.Settings == nil: // A statement that is only being prepared has no connection, nor has a program that embeds the engine.
			return nil, nil
		}
		return nil, sqlerr.New(sqlerr.NoSuchObject, "there is no setting %s", pgtext.Excerpt(args[0].Text)).WithHint("SHOW ALL lists them.")
	})
	defineFunction("int4 pg_backend_pid()", 0, func(c *Catalogue, _ []array.Value) (any, error) { return c.connection.ProcessID, nil })
	defineFunction("bool pg_is_in_recovery()", 0, func(c *Catalogue, _ []array.Value) (any, error) {
		inHotStandby, _ := c.setting("in_hot_standby")
		return inHotStandby == "on", nil
	})
	// Pools call it when they take a connection back. No lock can have been taken.
	defineFunction("text pg_advisory_unlock_all()", 0, always(""))
	defineFunction("name pg_client_encoding()", 0, always("UTF8"))
	defineFunction("name pg_encoding_to_char(int4)", 0, func(_ *Catalogue, args []array.Value) (any, error) {
		const utf8 = 6
		return choose(args[0].Int == utf8, "UTF8", ""), nil
	})

	defineFunction("name pg_get_userbyid(oid)", 0, func(c *Catalogue, args []array.Value) (any, error) {
		for _, r := range c.roles() {
			if r.oid == args[0].Int {
				return r.name, nil
			}
		}
		return "unknown (OID=" + strconv.FormatInt(args[0].Int, 10) + ")", nil
	})
	defineFunction("bool pg_has_role(any, text)", 0, func(c *Catalogue, args []array.Value) (any, error) {
		own, _ := c.findRole(quoteIdentifier(c.user()))
		return args[0].Text == c.user() || args[0].Int == own, nil
	})
	defineFunction("bool has_database_privilege(any, text)", 0, hasPrivilege)
	defineFunction("bool has_schema_privilege(regnamespace, text)", 0, hasPrivilege)
	defineFunction("bool has_table_privilege(regclass, text)", readsRelations, hasPrivilege)
	defineFunction("bool has_any_column_privilege(regclass, text)", readsRelations, hasPrivilege)
}

func (c *Catalogue) setting(name string) (value string, ok bool) {
	for _, s := range c.connection.Settings {
		if strings.EqualFold(s.Name, name) {
			return s.Value, true
		}
	}
	return "", false
}

// hasPrivilege reports whether the user has any of a list of privileges. Every role may read everything.
func hasPrivilege(c *Catalogue, args []array.Value) (any, error) {
	for privilege := range strings.SplitSeq(strings.ToLower(args[1].Text), ",") {
		switch strings.TrimSpace(privilege) {
		case "select", "usage", "connect":
			return true, nil
		}
	}
	return !c.source.ReadOnly, nil
}

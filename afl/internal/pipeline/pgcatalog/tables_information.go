package pgcatalog

// This file has the tables of information_schema that have rows.

func init() {
	defineTable(informationNamespace, "schemata", 13382, allNamespaces, `
		catalog_name:name=arrayd schema_name:name schema_owner:name=arrayd default_character_set_catalog:name
		default_character_set_schema:name default_character_set_name:name sql_path:text`,
		getters[*namespace]{"schema_name": func(n *namespace) any { return n.name }})

	defineTable(informationNamespace, "tables", 13425, func(c *Catalogue) []*Relation { return c.relations }, `
		table_catalog:name=arrayd table_schema:name table_name:name table_type:text self_referencing_column_name:name
		reference_generation:text user_defined_type_catalog:name user_defined_type_schema:name user_defined_type_name:name
		is_insertable_into:text is_typed:text=NO commit_action:text`,
		getters[*Relation]{
			"table_schema":       schemaName,
			"table_name":         relationName,
			"table_type":         func(r *Relation) any { return choose(r.isView(), "VIEW", "BASE TABLE") },
			"is_insertable_into": func(r *Relation) any { return yesOrNo(r.kind != "" && !r.isView()) },
		})

	defineTable(informationNamespace, "views", 13483, (*Catalogue).views, `
		table_catalog:name=arrayd table_schema:name table_name:name view_definition:text check_option:text=NONE is_updatable:text=NO
		is_insertable_into:text=NO is_trigger_updatable:text=NO is_trigger_deletable:text=NO is_trigger_insertable_into:text=NO`,
		getters[*Relation]{"table_schema": schemaName, "table_name": relationName, "view_definition": viewDefinition})

	defineTable(informationNamespace, "columns", 13295, (*Catalogue).attributes, `
		table_catalog:name=arrayd table_schema:name table_name:name column_name:name ordinal_position:int4 column_default:text
		is_nullable:text data_type:text character_maximum_length:int4 character_octet_length:int4 numeric_precision:int4
		numeric_precision_radix:int4 numeric_scale:int4 datetime_precision:int4 interval_type:text interval_precision:int4
		character_set_catalog:name character_set_schema:name character_set_name:name collation_catalog:name collation_schema:name
		collation_name:name domain_catalog:name domain_schema:name domain_name:name udt_catalog:name=arrayd udt_schema:name=pg_catalog
		udt_name:name scope_catalog:name scope_schema:name scope_name:name maximum_cardinality:int4 dtd_identifier:name
		is_self_referencing:text=NO is_identity:text=NO identity_generation:text identity_start:text identity_increment:text
		identity_maximum:text identity_minimum:text identity_cycle:text=NO is_generated:text=NEVER generation_expression:text
		is_updatable:text=NO`,
		getters[attribute]{
			"table_schema":            func(a attribute) any { return a.namespace.name },
			"table_name":              func(a attribute) any { return a.name },
			"column_name":             func(a attribute) any { return a.declared().Name },
			"ordinal_position":        func(a attribute) any { return a.number },
			"column_default":          attribute.defaultText,
			"is_nullable":             func(a attribute) any { return yesOrNo(!a.declared().NotNull) },
			"data_type":               func(a attribute) any { return a.sentAs().sqlName },
			"udt_name":                func(a attribute) any { return a.sentAs().name },
			"numeric_precision":       func(a attribute) any { return a.sentAs().precision() },
			"numeric_precision_radix": func(a attribute) any { return choose[any](a.sentAs().precision() != nil, 2, nil) },
			"numeric_scale":           func(a attribute) any { return choose[any](a.sentAs().isInteger(), 0, nil) },
			"datetime_precision":      func(a attribute) any { return choose[any](a.sentAs().category == "D", 0, nil) },
		})
}

func yesOrNo(yes bool) string { return choose(yes, "YES", "NO") }

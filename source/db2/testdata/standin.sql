-- Makes a PostgreSQL database look like Db2 with a Capture program that never lags.

CREATE FUNCTION varchar_format(at timestamp, format text) RETURNS varchar
  RETURN to_char(at, replace(format, 'FF12', 'US"000000"'));
CREATE FUNCTION varchar_format(at timestamptz, format text) RETURNS varchar RETURN to_char(at, format);
CREATE FUNCTION clob(value text, size int) RETURNS text RETURN value;

CREATE SCHEMA sysibm;
CREATE VIEW sysibm.sysdummy1 AS SELECT 'Y' AS ibmreqd;

CREATE AGGREGATE count_big(*) (sfunc = int8inc, stype = bigint, initcond = 0);

CREATE SCHEMA sysibmadm;
CREATE TABLE sysibmadm.db_history (operation char, tabschema varchar(128), tabname varchar(128), end_time varchar(14));

-- The catalog.

CREATE SCHEMA syscat;
CREATE TABLE syscat.times (id oid PRIMARY KEY, created timestamp, altered timestamp);
CREATE FUNCTION syscat.stamp() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO syscat.times SELECT DISTINCT objid, now(), now() FROM pg_event_trigger_ddl_commands()
    ON CONFLICT (id) DO UPDATE SET altered = now();
END $$;

CREATE VIEW syscat.tables AS
  SELECT c.oid, nspname::varchar(128) AS tabschema, relname::varchar(128) AS tabname, 'T'::char AS type, reltuples::int AS card,
    created AS create_time, altered AS alter_time, CASE relreplident WHEN 'f' THEN 'Y' ELSE 'N' END::char AS datacapture
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN syscat.times ON id = c.oid WHERE relkind = 'r';

CREATE VIEW syscat.columns AS
  SELECT table_schema::varchar(128) AS tabschema, table_name::varchar(128) AS tabname, upper(column_name)::varchar(128) AS colname,
    ordinal_position::int AS colno, 'SYSIBM  '::varchar AS typeschema,
    CASE udt_name WHEN 'int2' THEN 'SMALLINT' WHEN 'int4' THEN 'INTEGER' WHEN 'int8' THEN 'BIGINT' WHEN 'numeric' THEN 'DECIMAL'
      WHEN 'float4' THEN 'REAL' WHEN 'float8' THEN 'DOUBLE' WHEN 'bpchar' THEN 'CHARACTER' WHEN 'text' THEN 'CLOB'
      WHEN 'bytea' THEN 'VARBINARY' WHEN 'bool' THEN 'BOOLEAN' ELSE upper(udt_name) END::varchar(128) AS typename,
    coalesce(character_maximum_length, numeric_precision, 16)::int AS length, coalesce(numeric_scale, datetime_precision, 0)::int AS scale,
    CASE udt_name WHEN 'bytea' THEN 0 ELSE 1208 END AS codepage, 'CODEUNITS32'::varchar AS typestringunits,
    character_maximum_length::int AS stringunitslength, left(is_nullable, 1)::char AS nulls, ' '::char AS generated,
    split_part(column_default, '::', 1)::varchar(254) AS "DEFAULT"
  FROM information_schema.columns;

CREATE VIEW syscat.indexes AS
  SELECT indexrelid::int AS iid, tabschema AS indschema, indexrelid::regclass::varchar(128) AS indname, tabschema, tabname,
    CASE WHEN indisprimary THEN 'P' WHEN indisunique THEN 'U' ELSE 'D' END::char AS uniquerule
  FROM pg_index JOIN syscat.tables t ON t.oid = indrelid;
CREATE VIEW syscat.indexcoluse AS
  SELECT indschema, indname, attname::varchar(128) AS colname, attnum AS colseq, 'A'::char AS colorder
  FROM syscat.indexes JOIN pg_attribute ON attrelid::int = iid;

-- Capture's control tables.

CREATE SCHEMA "ASN";
CREATE SEQUENCE "ASN".log START 1000;
CREATE FUNCTION "ASN".next() RETURNS bytea RETURN int8send(1) || int8send(nextval('"ASN".log'));
CREATE TABLE "ASN".register (
  global_record char DEFAULT 'N', source_view_qual int DEFAULT 0, source_owner varchar(128) DEFAULT 'APP', source_table varchar(128),
  phys_change_owner varchar(128) DEFAULT 'ASN', phys_change_table varchar(128), state char DEFAULT 'A', state_info char(8),
  chg_upd_to_del_ins char, before_img_prefix varchar(4), cd_old_synchpoint bytea, cd_new_synchpoint bytea, synchpoint bytea);
INSERT INTO "ASN".register (global_record, synchpoint) VALUES ('Y', "ASN".next());
CREATE VIEW "ASN".ibmsnap_register AS SELECT *, now() AS synchtime FROM "ASN".register;
CREATE TABLE "ASN".ibmsnap_restart AS SELECT "ASN".next() AS capture_first_seq;
CREATE TABLE "ASN".ibmsnap_capparms AS SELECT 10080 AS retention_limit, 1 AS commit_interval;
CREATE TABLE "ASN".ibmsnap_uow (ibmsnap_commitseq bytea PRIMARY KEY, ibmsnap_authid varchar(30) DEFAULT 'CLERK',
  ibmsnap_logmarker timestamp DEFAULT now(), current_timezone interval DEFAULT '0');
CREATE TABLE "ASN".ibmsnap_pruncntl (target_server varchar(18), apply_qual varchar(18), set_name varchar(18),
  source_owner varchar(128), source_table varchar(128), synchpoint bytea);
CREATE TABLE "ASN".ibmsnap_prune_set (target_server varchar(18), apply_qual varchar(18), set_name varchar(18), synchpoint bytea, synchtime timestamp);

-- Capture itself. The tests run one transaction at a time, and end each with "ASN".commit().

CREATE TABLE "ASN".pending (intent bytea DEFAULT "ASN".next(), source text, operation char, image jsonb);
CREATE FUNCTION "ASN".note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF TG_OP = 'UPDATE' AND EXISTS (SELECT FROM "ASN".register WHERE source_table = TG_TABLE_NAME AND chg_upd_to_del_ins = 'N') THEN
    INSERT INTO "ASN".pending (source, operation, image)
      SELECT TG_TABLE_NAME, 'U', to_jsonb(NEW) || jsonb_object_agg('X' || key, value) FROM jsonb_each(to_jsonb(OLD));
    RETURN NULL;
  END IF;
  INSERT INTO "ASN".pending (source, operation, image) SELECT TG_TABLE_NAME, 'D', to_jsonb(OLD) WHERE TG_OP <> 'INSERT';
  INSERT INTO "ASN".pending (source, operation, image) SELECT TG_TABLE_NAME, 'I', to_jsonb(NEW) WHERE TG_OP <> 'DELETE';
  RETURN NULL;
END $$;

CREATE FUNCTION "ASN".commit() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  place bytea := "ASN".next();
  r record;
BEGIN
  FOR r IN UPDATE "ASN".register SET cd_new_synchpoint = place
      WHERE state = 'A' AND source_table IN (SELECT source FROM "ASN".pending) RETURNING * LOOP
    EXECUTE format('INSERT INTO "ASN".%1$I SELECT c.* FROM "ASN".pending, jsonb_populate_record(NULL::"ASN".%1$I, image - $3 || '
      'jsonb_build_object(''ibmsnap_commitseq'', $1, ''ibmsnap_intentseq'', intent, ''ibmsnap_operation'', operation)) c WHERE source = $2', r.phys_change_table)
      USING place, r.source_table, ARRAY(SELECT unnest(ARRAY[colname::text, 'X' || colname]) FROM syscat.columns WHERE tabname = r.source_table AND typename = 'CLOB');
  END LOOP;
  DELETE FROM "ASN".pending;
  INSERT INTO "ASN".ibmsnap_uow VALUES (place);
  UPDATE "ASN".register SET synchpoint = place WHERE global_record = 'Y';
END $$;

-- lag has Capture read the pending changes only when its progress is asked for a second time.
CREATE SEQUENCE "ASN".looks;
CREATE FUNCTION "ASN".lagging() RETURNS timestamptz STABLE LANGUAGE plpgsql AS $$ BEGIN
  CASE nextval('"ASN".looks')
    WHEN 1 THEN RETURN now() - interval '1 second';
    WHEN 2 THEN PERFORM "ASN".commit(); RETURN now() - interval '1 second';
    ELSE RETURN now();
  END CASE;
END $$;
CREATE FUNCTION "ASN".lag() RETURNS void LANGUAGE sql AS $$
  CREATE OR REPLACE VIEW "ASN".ibmsnap_register AS SELECT *, "ASN".lagging() AS synchtime FROM "ASN".register
$$;

-- register makes a new change-data table for a table of APP. With split N, an update is one row with its old values.
CREATE FUNCTION "ASN".register(name text, split char DEFAULT 'Y') RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  DELETE FROM "ASN".register WHERE source_table = name;
  EXECUTE format('DROP TABLE IF EXISTS "ASN".%1$I; CREATE TABLE "ASN".%1$I (ibmsnap_commitseq bytea, ibmsnap_intentseq bytea, ibmsnap_operation char, %2$s)',
    'CD' || name, (SELECT string_agg(format('%I %s', prefix || attname, replace(format_type(atttypid, atttypmod), 'text', 'char')), ', ')
      FROM pg_attribute, unnest('{"",X}'::text[]) prefix
      WHERE attrelid = format('"APP".%I', name)::regclass AND attnum > 0 AND NOT attisdropped AND (prefix = '' OR split = 'N')));
  EXECUTE format('ALTER TABLE "APP".%1$I REPLICA IDENTITY FULL; '
    'CREATE OR REPLACE TRIGGER capture AFTER INSERT OR UPDATE OR DELETE ON "APP".%1$I FOR EACH ROW EXECUTE FUNCTION "ASN".note()', name);
  INSERT INTO "ASN".register (source_table, phys_change_table, chg_upd_to_del_ins, before_img_prefix, cd_old_synchpoint)
    VALUES (name, 'CD' || name, split, CASE split WHEN 'N' THEN 'X' END, "ASN".next());
END $$;

CREATE SCHEMA "APP";
CREATE EVENT TRIGGER stamp ON ddl_command_end EXECUTE FUNCTION syscat.stamp();

-- Snowflake's types, functions and catalog in PostgreSQL. Times are text, as PostgreSQL's lack nanoseconds.

CREATE DOMAIN timestamp_ntz AS text COLLATE "C";
CREATE DOMAIN timestamp_tz AS text;
CREATE DOMAIN timestamp_ltz AS text;

CREATE FUNCTION sf_time(value text, format text) RETURNS text STRICT LANGUAGE plpgsql AS $$ BEGIN
  IF value !~ ('^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{9}' || CASE WHEN format LIKE '%TZM' THEN ' [+-]\d\d:\d\d' ELSE '' END || '$') THEN
    RAISE invalid_datetime_format;
  END IF;
  RETURN value;
END $$;
CREATE FUNCTION to_timestamp_ntz(text, text) RETURNS timestamp_ntz RETURN sf_time($1, $2);
CREATE FUNCTION to_timestamp_tz(text, text) RETURNS timestamp_tz RETURN sf_time($1, $2);
CREATE FUNCTION to_timestamp_ltz(text, text) RETURNS timestamp_ltz RETURN sf_time($1, $2);
CREATE FUNCTION to_varchar(text, text) RETURNS text RETURN sf_time($1, $2);
CREATE FUNCTION to_binary(text, text) RETURNS bytea RETURN decode($1, $2);
CREATE FUNCTION hex_encode(bytea) RETURNS text RETURN upper(encode($1, 'hex'));
CREATE FUNCTION current_session() RETURNS text RETURN pg_backend_pid();
CREATE FUNCTION system$abort_session(bigint) RETURNS boolean RETURN pg_terminate_backend($1::int, 10000);
CREATE FUNCTION uuid_string() RETURNS text VOLATILE RETURN gen_random_uuid();
CREATE FUNCTION sf_regexp_replace(text, text, text) RETURNS text RETURN regexp_replace($1, $2, $3, 'g');

CREATE FUNCTION sf_later(best text[], value text, rank bigint) RETURNS text[]
  RETURN CASE WHEN best IS NULL OR rank > best[2]::bigint THEN ARRAY[value, rank::text] ELSE best END;
CREATE FUNCTION sf_first(text[]) RETURNS text RETURN $1[1];
CREATE AGGREGATE max_by(text, bigint) (SFUNC = sf_later, STYPE = text[], FINALFUNC = sf_first);

CREATE VIEW sf_columns AS
  SELECT nspname AS table_schema, relname AS table_name, attname AS column_name, attnum AS ordinal_position,
    CASE typname WHEN 'numeric' THEN 'NUMBER' WHEN 'varchar' THEN 'TEXT' WHEN 'float8' THEN 'FLOAT' WHEN 'bytea' THEN 'BINARY'
      WHEN 'bool' THEN 'BOOLEAN' ELSE upper(typname) END AS data_type,
    CASE WHEN attnotnull THEN 'NO' ELSE 'YES' END AS is_nullable,
    CASE typname WHEN 'varchar' THEN coalesce(nullif(atttypmod, -1) - 4, 16777216) END AS character_maximum_length,
    CASE typname WHEN 'numeric' THEN (atttypmod - 4) >> 16 END AS numeric_precision,
    CASE typname WHEN 'numeric' THEN (atttypmod - 4) & 65535 END AS numeric_scale,
    CASE WHEN typname LIKE 'timestamp%' THEN 9 END AS datetime_precision,
    (SELECT collname FROM pg_collation l WHERE l.oid = attcollation AND NOT collisdeterministic) AS collation_name, attrelid
  FROM pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_type t ON t.oid = atttypid
  WHERE attnum > 0 AND NOT attisdropped AND relkind = 'r';

-- A primary key is a plain index, since Snowflake does not enforce it.
CREATE PROCEDURE sf_drop_key(t regclass) LANGUAGE plpgsql AS $$ BEGIN
  EXECUTE 'DROP INDEX ' || (SELECT indexrelid::regclass FROM pg_index WHERE indrelid = t);
END $$;

CREATE PROCEDURE sf_check_retype(t regclass, name text, type text) LANGUAGE plpgsql AS $$ BEGIN
  IF NOT EXISTS (SELECT FROM sf_columns WHERE attrelid = t AND column_name = name
      AND (type LIKE 'numeric(%,' || numeric_scale || ')' OR type = 'VARCHAR' AND data_type = 'TEXT')) THEN
    RAISE feature_not_supported USING MESSAGE = 'cannot change the type or scale of a column';
  END IF;
END $$;

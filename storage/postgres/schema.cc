#include "storage/postgres/schema.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"

namespace pegbar::storage::postgres {
namespace {

constexpr char kFormat1[] = R"sql(
-- One row. A commit moves `revision` on, which locks the row, so revisions appear in their order.
CREATE TABLE head (
  format bigint NOT NULL,
  revision bigint NOT NULL,
  items_reset bigint NOT NULL
);
INSERT INTO head VALUES (0, 0, 0);

CREATE TABLE log (
  revision bigint PRIMARY KEY,
  request_id bytea,
  checksum bigint NOT NULL,
  entry bytea NOT NULL,
  outline bytea  -- NULL: it was copied here, before any server could follow it.
);
CREATE UNIQUE INDEX log_by_request ON log (request_id) WHERE request_id IS NOT NULL;

CREATE TABLE log_scopes (
  scope bytea NOT NULL,
  revision bigint NOT NULL,
  PRIMARY KEY (scope, revision)
);

-- A record's key may be too long for a b-tree, so its start is indexed, and a long one's hash.
CREATE FUNCTION start_of(key bytea) RETURNS bytea LANGUAGE sql IMMUTABLE
  RETURN substr(key, 1, 2000);
CREATE FUNCTION hash_of(key bytea) RETURNS bytea LANGUAGE sql IMMUTABLE
  RETURN CASE WHEN length(key) > 2000 THEN sha256(key) ELSE '' END;

CREATE TABLE record_versions (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  revision bigint NOT NULL,
  checksum bigint NOT NULL,
  key bytea NOT NULL,
  value bytea  -- NULL: removed.
);
CREATE UNIQUE INDEX record_versions_by_key ON record_versions (start_of(key), hash_of(key), revision);

-- Each key once, so that a scan never walks through history.
CREATE TABLE record_keys (key bytea NOT NULL);
CREATE UNIQUE INDEX record_keys_in_order ON record_keys (start_of(key), hash_of(key));

CREATE TABLE chunks (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  hash bytea NOT NULL UNIQUE,
  data bytea NOT NULL
);

CREATE TABLE leases (
  key bytea PRIMARY KEY,
  expiry bigint NOT NULL,  -- Microseconds since 1970.
  checksum bigint NOT NULL,
  value bytea NOT NULL
);
CREATE INDEX leases_by_expiry ON leases (expiry);

-- Compressing these would hold up the turn, and gain little.
ALTER TABLE chunks ALTER data SET STORAGE EXTERNAL;
ALTER TABLE leases ALTER value SET STORAGE EXTERNAL;

-- A removed item keeps its row, so that every server learns of it.
CREATE TABLE items (
  key bytea PRIMARY KEY,
  revision bigint NOT NULL,
  checksum bigint NOT NULL,
  summary_checksum bigint NOT NULL,
  facts bytea,  -- NULL: removed.
  summary bytea NOT NULL
);
CREATE INDEX items_by_revision ON items (revision);

CREATE TABLE marks (name bytea PRIMARY KEY, mark bigint NOT NULL);
-- It keeps up with the clock, so that it grows even after a crash has taken its last steps.
CREATE FUNCTION next_mark(of_name bytea) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  moved bigint;
BEGIN
  INSERT INTO marks VALUES (of_name, extract(epoch FROM clock_timestamp()) * 1000000)
  ON CONFLICT (name) DO UPDATE SET mark = greatest(marks.mark + 1, excluded.mark)
  RETURNING mark INTO moved;
  RETURN moved;
END $$;

CREATE UNLOGGED TABLE notices (
  key bytea PRIMARY KEY,
  mark bigint NOT NULL,
  expiry timestamptz NOT NULL,
  value bytea NOT NULL
);
CREATE INDEX notices_by_mark ON notices (mark);
CREATE INDEX notices_by_expiry ON notices (expiry);
)sql";

constexpr const char* kMigrations[] = {kFormat1};

// An operator may have made the schema for a user who has no right to, and whom even
// CREATE SCHEMA IF NOT EXISTS would refuse.
constexpr char kSchema[] = R"sql(
DO $$ BEGIN
  IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'pegbar') THEN CREATE SCHEMA pegbar; END IF;
END $$)sql";

// Fills the tables of the current schema from those of the schema pegbar.
constexpr char kCopyRows[] = R"sql(
DO $$ DECLARE
  name text;
  counted text;
BEGIN
  FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = current_schema LOOP
    EXECUTE format('LOCK pegbar.%1$I IN SHARE MODE; TRUNCATE %1$I;
                    INSERT INTO %1$I OVERRIDING SYSTEM VALUE TABLE pegbar.%1$I', name);
  END LOOP;
  FOR name, counted IN SELECT table_name, column_name FROM information_schema.columns
                       WHERE table_schema = current_schema AND is_identity = 'YES' LOOP
    EXECUTE format('SELECT setval(pg_get_serial_sequence(%1$L, %2$L), max(%2$I)) FROM %1$I',
                   name, counted);
  END LOOP;
END $$)sql";

absl::Status RunScripts(Connection& connection, Migrations scripts) {
  for (const char* script : scripts) {
    if (absl::Status status = connection.ExecuteScript(script); !status.ok()) return status;
  }
  return absl::OkStatus();
}

// Copies a store that `done` made to a schema beside it, which an older server can use if it is
// renamed.
absl::Status BackUp(Connection& connection, Migrations done) {
  const std::string copy = absl::StrCat("pegbar_format_", done.size());
  const std::string begin =
      absl::StrCat("CREATE SCHEMA ", copy, "; SET LOCAL search_path = ", copy);
  std::vector<const char*> scripts = {begin.c_str()};
  scripts.insert(scripts.end(), done.begin(), done.end());
  scripts.insert(scripts.end(), {kCopyRows, "SET LOCAL search_path = pegbar"});
  return RunScripts(connection, scripts);
}

}  // namespace

Migrations AllMigrations() { return kMigrations; }

absl::StatusOr<int64_t> FormatOf(Connection& connection, const PostgresUrl& url, int64_t newest) {
  const absl::StatusOr<Result> tables = connection.Run(Batch().Add(R"sql(
      SELECT count(*), count(*) FILTER (WHERE relname = 'head') FROM pg_class
      WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = 'pegbar'))sql"));
  if (!tables.ok()) return tables.status();
  if ((*tables)[0].Integer(0) == 0) return 0;
  absl::StatusOr<Result> head = Result();
  if ((*tables)[0].Integer(1) == 1) {
    head = connection.Run(Batch().Add("SELECT format FROM pegbar.head"));
  }
  if (!head.ok()) return head.status();
  const int64_t format = head->size() == 1 ? (*head)[0].Integer(0) : 0;
  if (format < 1) {
    return absl::FailedPreconditionError(absl::StrCat(
        "The schema pegbar in ", url.shown, " is not a Pegbar store. Choose another database."));
  }
  if (format <= newest) return format;
  return absl::FailedPreconditionError(
      absl::StrCat("The store in ", url.shown, " has the newer format ", format,
                   ", and this server reads format ", newest, ". Upgrade Pegbar."));
}

absl::Status Migrate(Connection& connection, const PostgresUrl& url, Migrations migrations) {
  absl::Status status =
      connection.Run(Batch().Add("SELECT pg_advisory_xact_lock($1)", kTurnLock)).status();
  if (!status.ok()) return status;
  const int64_t newest = std::ssize(migrations);
  const absl::StatusOr<int64_t> format = FormatOf(connection, url, newest);
  if (!format.ok() || *format == newest) return format.status();
  status = *format == 0 ? connection.ExecuteScript(kSchema)
                        : BackUp(connection, migrations.first(*format));
  if (status.ok()) status = RunScripts(connection, migrations.subspan(*format));
  if (status.ok()) {
    status = connection.Run(Batch().Add("UPDATE head SET format = $1", newest)).status();
  }
  if (status.ok()) return status;
  return {status.code(), absl::StrCat("Cannot set up format ", newest, " in ", url.shown,
                                      ", and nothing was changed. ", status.message())};
}

}  // namespace pegbar::storage::postgres

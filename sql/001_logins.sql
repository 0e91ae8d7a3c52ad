-- One row for each file of this folder that has been applied.
CREATE TABLE authstate_migrations (
    name       text PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
);

-- One row for each profile. Commits and clears lock it.
-- The profile '' is no real one: it records the clears of all of a user's profiles,
-- and a profile that has no row yet starts from it.
CREATE TABLE user_auth_states (
    tenant_id          text COLLATE "C" NOT NULL,
    user_id            text COLLATE "C" NOT NULL,
    profile            text COLLATE "C" NOT NULL,
    schema_version     integer NOT NULL DEFAULT 1,
    version            bigint NOT NULL DEFAULT 0,
    cleared_at_version bigint NOT NULL DEFAULT 0,
    -- Random at each write. ETags are made of it, since versions repeat after a restore.
    revision           text NOT NULL DEFAULT '',
    -- The profile's data key and bookkeeping, sealed with a master key.
    encrypted_state    bytea NOT NULL DEFAULT '',
    updated_by_run_id  text,
    updated_at         timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, user_id, profile)
) WITH (fillfactor = 70, toast_tuple_target = 8160);

-- One row for each group of hosts and kind of entry, so that a commit rewrites only what it changes.
CREATE TABLE user_auth_sites (
    tenant_id         text COLLATE "C" NOT NULL,
    user_id           text COLLATE "C" NOT NULL,
    profile           text COLLATE "C" NOT NULL,
    -- A keyed hash of the hosts' last two labels, and then one byte for the kind.
    site_id           bytea NOT NULL,
    -- The entries, sealed with the profile's data key.
    encrypted_entries bytea NOT NULL,
    PRIMARY KEY (tenant_id, user_id, profile, site_id),
    FOREIGN KEY (tenant_id, user_id, profile) REFERENCES user_auth_states ON DELETE CASCADE
) WITH (fillfactor = 80, toast_tuple_target = 8160);

-- Keeping values in their rows makes a snapshot about twice as fast.
ALTER TABLE user_auth_states ALTER encrypted_state SET STORAGE MAIN;
ALTER TABLE user_auth_sites ALTER encrypted_entries SET STORAGE MAIN;

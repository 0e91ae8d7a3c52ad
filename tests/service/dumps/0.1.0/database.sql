SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public.authstate_migrations (
    name text NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE public.user_auth_sites (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    user_id text NOT NULL COLLATE pg_catalog."C",
    profile text NOT NULL COLLATE pg_catalog."C",
    site_id bytea NOT NULL,
    encrypted_entries bytea NOT NULL
)
WITH (fillfactor='80', toast_tuple_target='8160');
ALTER TABLE ONLY public.user_auth_sites ALTER COLUMN encrypted_entries SET STORAGE MAIN;

CREATE TABLE public.user_auth_states (
    tenant_id text NOT NULL COLLATE pg_catalog."C",
    user_id text NOT NULL COLLATE pg_catalog."C",
    profile text NOT NULL COLLATE pg_catalog."C",
    schema_version integer DEFAULT 1 NOT NULL,
    version bigint DEFAULT 0 NOT NULL,
    cleared_at_version bigint DEFAULT 0 NOT NULL,
    revision text DEFAULT ''::text NOT NULL,
    encrypted_state bytea DEFAULT '\x'::bytea NOT NULL,
    updated_by_run_id text,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
)
WITH (fillfactor='70', toast_tuple_target='8160');
ALTER TABLE ONLY public.user_auth_states ALTER COLUMN encrypted_state SET STORAGE MAIN;

COPY public.authstate_migrations (name, applied_at) FROM stdin;
001_logins.sql	2027-01-04 13:16:10.984276+00
\.

COPY public.user_auth_sites (tenant_id, user_id, profile, site_id, encrypted_entries) FROM stdin;
default	ann	default	\\x035b7d38514706586a82b107ff4beb00	\\x019cc859098f3972897f7262b6e955cb8890f246dadebde3b4f10a39c1ac1a1675db977e1eebf744a79bb0d9f8eb425b9cccee78bb07179770741e41aa22f6697070f1fee65c2cc7e71e08a4b04252a33a7fdb9901ab6b6f123859a77d571af16b81e069098de8f42c6660d372930d0c468760b64a2a46d3bfb347faffe8c81d0264a0f8dad82ee9eb14001d5780524ed20d572b2f26f44a26b00b64d910033ce67602d44d1feafed31293799a7bcb20b35f0b609ac577a1563a9227c78834607c3acb406e6e
default	ann	default	\\x035b7d38514706586a82b107ff4beb03	\\x019cc859098f3972890befadce4fe95900eb4a741bf11446a36505c4c604de630df337ec3c394fa13f6d3f3e366303ef23340fd767be6858bf91f8ba85e313be1065c29084efc19db826e0b0d7fa262c5843adf84ca861fb39dd3e52feec2bf676f74d0faf38208b17e79059bcdc2aa0af4b
default	ann	default	\\xd5fa84ed9f7bc3fa155844fea401b200	\\x019cc859098f3972895d91aecd9f0dddbd0405b1071d95faee7c6d8ef05bb36db36a948b3ddda8e48e205d47d17808cd774cb7614eaf2a493a54b90f52a7fa0fcf2373d15f002b982b40e4ac07fe525a02b4b425b049c30ab4295b5b5a311e71af81f8fc91512bf404c3b812a5d7b71e8c58566fa1f933c79d6447ffb8dcfe91845e44ee41621605c05493dafdff4c5691fea66c2ea4888064d20a89afd1e3052acc1e5b2234475a83dbdd66b8be74ad72c63ba3457fe5aac584bf5e5dc9
default	ann	default	\\xd5fa84ed9f7bc3fa155844fea401b201	\\x019cc859098f3972893a115335e870c0e2c673511bdbcf3a1d08dc3e3ca12b1c9918d6933c31fa2be05423980bc51a8afdfffb6f4233e199380243252efab7ceb8ef9e1f3b7a82de9a712e4c33c1c91cdc3869e6e6403a9abbe3a788841d6509e40e826180ea8fbfd7226dfb969a3e893f2f9ca85d262ea1b29780d6a5b9ab18
default	ann	default	\\xf264fbd36089905f19996fa0a0088c02	\\x019cc859098f3972893b75a923894e09c86ace32bf99d15a55df588165660c56c7967cb301dc4c9be8171ef9eb7f9dd70cb4a77b13ebc357a008ee9d90c6e546179fc04d7db7709b8575f4730389529d6eba5a42408157a45354a8
default	ann	work	\\x2cea0820d3ffbc40a277eeec2bfb4200	\\x01637e8f4040ad0d07e9008538e6dc8cbd530c2658393fc9e4f1a7f0a105614dce8595c83a0b33800bfe169c80a6ad6b26f1702adc24f179ba9cbc056b6cbd1d0dedc4c350a377d65cd8852206b4ba4aa9fc0b6568825e8c202e8930117a53c89095668dd39069c6ba98031f67fb6ccb5819c84ab25ecc19
default	bob	default	\\x69e5c40c1db0191d7bdb2a613312d600	\\x0139a5bda4dad82be6119b289a67f65a070d953be4946041748b45f7162fceb65b7985b6a36650aa7d84fcb6cd5f61d182667dfe56c14c2446f7c252f1790e209bda16803f040101c29532b5d96283e7123ae04e3529f718f066dcfa32b59469091d6640c625f63731bf13e0d6a0989c78de45b2738d85b5adc7
\.

COPY public.user_auth_states (tenant_id, user_id, profile, schema_version, version, cleared_at_version, revision, encrypted_state, updated_by_run_id, updated_at) FROM stdin;
default	ann	default	1	2	0	2a_expqBAwBkqbMJVDiHCg	\\x01a103ce3ce8e6b2e1d5e8c509bc88ab8c7b38c86c307f6aaa9311e32224da3b56ea2d8edf55018d1f3f728be518ae8de8d9b42b92b4b9604bdbd97657ba76b181ea46add6d4eef116a3954063bee5e23cbd4df6a42630b0e6505f8805ead840b0fbcb0c46465741f1dc48412da4f8e10fba6930a07985b8348783440e15960cedaf2c936eb041e3cfd85b7a246406d625b1767f290f94fe0830dcb0d9def6a9adeb	\N	2027-01-04 13:16:11.237914+00
default	ann	work	1	1	0	VxQKGdN7FBpMv2pM9EYOLg	\\x01a103ce3ce8e6b2e164935c6e2d94eba634e3dbd54e801d2a9734251c2f6de681ece51453165517d7f88de3049cdbf5456a2aee8afa868db9d5b541c28d72379524b42995f967b9f8b566302fd0356e56e0e4b206d5de42d936569880c87e10bcb93d72a5a0f259e08267f7e2782ba7ea	\N	2027-01-04 13:16:11.247947+00
default	bob		1	1	1	SCEmJx7CSUVIbC9YA1D9zQ	\\x01a103ce3ce8e6b2e1e8b944cb5ecbf97619d70fd067bdd8f57e98e8b9c7f4da6fa7cdb545031479d1ea21cd189d128a515fc83f5676fb060862f858c701a418d972f5a9b9075790288cf64b5cd7a315d99bc1c1541d52c3aa696fb376c71c79e7b16029a9e5a14a24786e42f606d4b7ad	\N	2027-01-04 13:16:11.263303+00
default	bob	default	1	3	2	rYj6gfAR64AYEkAm1aNXVw	\\x01a103ce3ce8e6b2e1c5306c178dd85a345a863b2d4119ed8fee917c894e53724ff35510cfd4082514ffb3ba2e3ce5ca95042f98d57adda7d3097badbe4eea63f99367e8fff1f9373c5f2c2a72401173b5ac8fa7f033f4de83da487adba6e0371d76abb009fc05e8872c9b512acf7ae4e3	\N	2027-01-04 13:16:11.267871+00
\.

ALTER TABLE ONLY public.authstate_migrations
    ADD CONSTRAINT authstate_migrations_pkey PRIMARY KEY (name);

ALTER TABLE ONLY public.user_auth_sites
    ADD CONSTRAINT user_auth_sites_pkey PRIMARY KEY (tenant_id, user_id, profile, site_id);

ALTER TABLE ONLY public.user_auth_states
    ADD CONSTRAINT user_auth_states_pkey PRIMARY KEY (tenant_id, user_id, profile);

ALTER TABLE ONLY public.user_auth_sites
    ADD CONSTRAINT user_auth_sites_tenant_id_user_id_profile_fkey FOREIGN KEY (tenant_id, user_id, profile) REFERENCES public.user_auth_states(tenant_id, user_id, profile) ON DELETE CASCADE;

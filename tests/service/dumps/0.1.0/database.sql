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
001_logins.sql	2027-01-04 03:45:00.813153+00
\.

COPY public.user_auth_sites (tenant_id, user_id, profile, site_id, encrypted_entries) FROM stdin;
default	ann	default	\\x5726a7f5cdd181b23b3ad75f5a7dbc7e	\\x01858f1e083a9a02e3a9cf5d94fc1da483ada329b647f937031f2ce06ffc9bbe8e12cf938ca0dae027d50cb8e471b80c12ede4c14c7b5fe65ef8fa704d2e05587580c46e1b789b732f75205934d6ae1e3702946b2a4a4feadb11dc33affcd0958aeb846f274e110ea2512a8b7619e8a20c9ccd5f075c74d46ae4a52957c0d3fc70426a029c80e45f480da985dcf57c8ec7da1357c48e15e1fdd0283c93ace53b1fcfe9919004c0f4ae4f64498f95a36666a82cf50f1fea9e8808e6faa34e8447cd6e1a36a27882bbd79a947dcc644a9371072fa72c3fc38f13b87881ce6b9d69267d1ef088e26c4495f2639b23bec5001f7ee45b4343df295b9950be4007cccfb180f494397c01479b223816e18e3ac47fe6e47f96e2aecbd7a266853ecd8f4b31445aa3ec6c28d426
default	ann	default	\\x76c5ac62fdd6963468e4fb059120e247	\\x01858f1e083a9a02e3e6983a1ab3cba74024ab744715665c6d31921e41028a7b2c1b6f0ca63a4d284ef27359332a99d88e612aea078796bd62f7bfc014cf889adb2f97cc8a7a83e8ba868e3b4de964ea57082774dadd72aabd0d00b8a2b1fd66fd217ebf21ecaa7c94270e2812dfb30b0b683300fc5201e68aea705008a9efc9ad
default	ann	default	\\xd5429c22b993e463e0006af5117f348e	\\x01858f1e083a9a02e30fd3d73830128e095c297d980d52f21e5e1993a95d7845e1b67ea0082d9e6e2c0dbe7bab1df650208237295c6338381ff9448aab03f8df8478f8fc52e95d6df7ec73c90a6c561959a44dc1e2cae8acdedaaa4699cd2b7609fd740dd96f83441d2d14c0750d02891bc438225eb5d032993e39e3a85f521e3a758f0dd6a49e3153bad5a3c247bf146826054a27ecd8fea4a4c26938809b41cce2877c9d5a7cd9976d99cf5d600bc59f164fa25c3b1683fa688047542b52f5ff279af771d9515b2f52fa3aff1966d1182ddf88b385e1fa402331239d29bc1ddee33bb0b9bb2b694e79e6edb698e2b12fe5b39f8d3718ecb293ea901d188af548e3debe08ae971f130c0e499724315bf4e63c4d134f2a5ba41794a4c7911609af73c9
default	ann	work	\\xa3520064ee15b805fb5e6a5c37f16053	\\x01a2bc86f82ab7614a617a70987f29de3cb40f5a2efc3b61e50bd4e41030c23cdfd2c9e4e9d8aaac70c69127752a510eb36fb30c6604e837397ef84c5a1c7e56f70375690f69dd9e72eeccb3ad48e9aaf21b8eadc12e2ddd7a84aa34dd19e213a3eae7b850987572d925ee55564d4b21d3c5ba000cbe58fdecd136d6bdddd6bebad711becb37c7fcdfbe4f59155bd5f2e6b8c1b3b75c9731a9d42173c185
default	bob	default	\\x4214ae6a01727e471db337e5b03b9548	\\x01f26365173dc254908502af6aa433298894f1e445da1a735d3599e68d26380c604959f3b8b366ef4f6519e995692b32a86505536a11c4ac5eeca3d958b23da30ea4bdb8889e10ccba65adbb5d1912c1c6f93af1fdc873b94bd94fcc60cf35a48346351593674a2b4193a9884af7f83c4f7696fef72e5143600600077c0c17514d5e68029308d02fa2b6a4db26b265bbdab476d1b8f949006e143a4e9111ff07
\.

COPY public.user_auth_states (tenant_id, user_id, profile, schema_version, version, cleared_at_version, revision, encrypted_state, updated_by_run_id, updated_at) FROM stdin;
default	ann	default	1	2	0	V6dmHm7-F1_QN8dBj4xrOg	\\x01a103ce3ce8e6b2e1bcdb383a831cd2bfec865334c80a1c7d6138474ed92c17b15f5ab77e708b42cab23c55c4bbc00ca2db252b2bc87fa1a0fb28dc69645d6757709dc2136c8a28e4a4a0c313d2bf198099ca40b8b003e34702766f4da6fb2f8ca06bd0c502d971e2da8e0fc32979ba44e6d6baa82c9cff91ebc356d8ce91c73d111857dbf6ee0594845fc333f773fd5969b81c3ecc860c8d363ddec8bb5befc871	\N	2027-01-04 03:45:00.911078+00
default	ann	work	1	1	0	s2F4tGrWsya8hULaSo1Rqg	\\x01a103ce3ce8e6b2e168f10660591ef1f01f9a80683aa185f543d5f7c1869fa100e23e402b29a4aa934064ac443b0cd0ded912b86fdd3699c6d14c432e7d37ab71a583c87e274221b5b40644ae16533af66338bf92ff1ee106e8ce6e7d2a676e9c833c4ee01e1296d9112660033b3df20a	\N	2027-01-04 03:45:00.915725+00
default	bob		1	1	1	ayywiaBE8mvwLSxzsLPCuA	\\x01a103ce3ce8e6b2e179af6c43b51f7188552bbb0e2468be59db2fded2bdb600be0c0ef0b46bbeb790927dbe3bff1dbe2f942c6d1eddc7d94e4986daade575a77578d2995e7f39e8c88026d40c1eca7323648b24e08d69606297deac9bf6afacfb717180552cba7f9a493b21556a42682c	\N	2027-01-04 03:45:00.920956+00
default	bob	default	1	3	2	y0p3Qf7OCHFbILOhUp7rFA	\\x01a103ce3ce8e6b2e13d063d6a07d469f1688c9e0e17d0bfb0a04fb993b8135bb89ae5385c4070ab00ed6198080b650f38332889c43685a6d36cf354861e4b0e0aafab34913f3ef90c66c23ec137e4cd0e05adff82e76c7718d5e5a34b08db86b18894c6ac593ec324e12c5f8c500ba3c1	\N	2027-01-04 03:45:00.923112+00
\.

ALTER TABLE ONLY public.authstate_migrations
    ADD CONSTRAINT authstate_migrations_pkey PRIMARY KEY (name);

ALTER TABLE ONLY public.user_auth_sites
    ADD CONSTRAINT user_auth_sites_pkey PRIMARY KEY (tenant_id, user_id, profile, site_id);

ALTER TABLE ONLY public.user_auth_states
    ADD CONSTRAINT user_auth_states_pkey PRIMARY KEY (tenant_id, user_id, profile);

ALTER TABLE ONLY public.user_auth_sites
    ADD CONSTRAINT user_auth_sites_tenant_id_user_id_profile_fkey FOREIGN KEY (tenant_id, user_id, profile) REFERENCES public.user_auth_states(tenant_id, user_id, profile) ON DELETE CASCADE;

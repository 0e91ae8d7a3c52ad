/* What the service and its clients agree on. */
#pragma once

#define API_SCHEMA_VERSION 1

#define API_BASE "/api/v1/internal/auth-state"

/* After API_BASE. */
#define API_SNAPSHOT "/snapshot"
#define API_COMMIT "/commit"
#define API_PROFILES "/profiles"
#define API_TOKENS "/tokens"

#define API_HEALTH "/healthz"
#define API_METRICS "/metrics"

/* How the tokens that authstated makes begin. */
#define API_INTERNAL_PREFIX "ast_"
#define API_RUN_PREFIX "asr_"

/* The header of a host_too_large reply that names the host. */
#define API_HOST_HEADER "X-Limited-Host"

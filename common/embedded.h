/* Files that build-aux/embed compiles into a program. */
#pragma once

typedef struct {
	const char *name; /* without its folder; NULL ends a list */
	const char *text;
} Embedded;

/* Sending a reply on a FastCGI connection, and ending it.
 *
 * libfcgi would copy the reply through a buffer of 8 KB with a write for each, and then wait for nginx to
 * hang up. That is a third of a worker's time, so the reply's records are written here. */
#pragma once

#include "lib/span.h"

#include <fcgiapp.h>

/* Sends the parts as the whole of the request's output. A client that has gone is no error. */
void wire_send(const FCGX_Request *fcgi, const Span *parts, size_t count);

/* In place of FCGX_Finish_r(). `body_read` says that all of the request's body was read. */
void wire_close(FCGX_Request *fcgi, bool body_read);

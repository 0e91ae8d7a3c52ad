/* One line of JSON on standard error for each request. It says who and what, and nothing that was stored. */
#pragma once

#include "fcgi/request.h"

void request_log(const Request *request, const char *route, const Served *served);

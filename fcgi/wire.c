#include "fcgi/wire.h"

#include <errno.h>
#include <fastcgi.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#define BATCH_RECORDS 64

/* Room in the socket for a large reply, so that the worker need not wait for nginx at every 200 KB. */
#define SOCKET_BYTES (2 * 1024 * 1024)
#define LARGE_BYTES ((size_t)128 * 1024)

typedef struct {
	const FCGX_Request *fcgi;
	FCGI_Header headers[BATCH_RECORDS];
	struct iovec pieces[2 * BATCH_RECORDS]; /* each record's header and content */
	size_t records;
	bool failed;
} Batch;

static void flush(Batch *batch)
{
	struct msghdr message = { .msg_iov = batch->pieces, .msg_iovlen = 2 * batch->records };

	while (message.msg_iovlen && !batch->failed) {
		ssize_t result = sendmsg(batch->fcgi->ipcFd, &message, MSG_NOSIGNAL);
		size_t sent = (size_t)MAX(result, 0);

		batch->failed = result < 0 && errno != EINTR;
		for (; message.msg_iovlen && sent >= message.msg_iov->iov_len; message.msg_iovlen--)
			sent -= message.msg_iov++->iov_len;
		if (message.msg_iovlen)
			*message.msg_iov = (struct iovec){ (char *)message.msg_iov->iov_base + sent,
				                           message.msg_iov->iov_len - sent };
	}
	batch->records = 0;
}

static void add_record(Batch *batch, guchar type, Span content)
{
	if (batch->records == BATCH_RECORDS)
		flush(batch);

	FCGI_Header *header = &batch->headers[batch->records];
	struct iovec *pieces = &batch->pieces[2 * batch->records++];

	*header = (FCGI_Header){ .version = FCGI_VERSION_1,
		                 .type = type,
		                 .requestIdB1 = (guchar)(batch->fcgi->requestId >> 8),
		                 .requestIdB0 = (guchar)batch->fcgi->requestId,
		                 .contentLengthB1 = (guchar)(content.len >> 8),
		                 .contentLengthB0 = (guchar)content.len };
	pieces[0] = (struct iovec){ header, sizeof *header };
	pieces[1] = (struct iovec){ (void *)content.data, content.len };
}

void wire_send(const FCGX_Request *fcgi, const Span *parts, size_t count)
{
	static const FCGI_EndRequestBody complete = { .protocolStatus = FCGI_REQUEST_COMPLETE };
	Batch batch = { .fcgi = fcgi };

	for (size_t i = 0; i < count; i++) {
		if (parts[i].len > LARGE_BYTES)
			setsockopt(fcgi->ipcFd, SOL_SOCKET, SO_SNDBUF, &(int){ SOCKET_BYTES }, sizeof(int));
		for (Span rest = parts[i]; rest.len;)
			add_record(&batch, FCGI_STDOUT, span_take(&rest, MIN(rest.len, FCGI_MAX_LENGTH)));
	}
	add_record(&batch, FCGI_STDOUT, SPAN_NONE);
	add_record(&batch, FCGI_END_REQUEST, (Span){ (const char *)&complete, sizeof complete });
	flush(&batch);
}

void wire_close(FCGX_Request *fcgi, bool body_read)
{
	/* Closing with input unread would reset the connection, and could lose the reply. libfcgi drains it.
	 */
	if (body_read && FCGX_GetChar(fcgi->in) == EOF) {
		close(fcgi->ipcFd);
		fcgi->ipcFd = -1;
	}
	FCGX_Free(fcgi, true);
}

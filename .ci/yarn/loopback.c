// Preloaded into the cluster's JVMs. Hadoop's shuffle service and application masters listen on every
// interface and have no setting against it; this turns that into loopback.
#include <dlfcn.h>
#include <netinet/in.h>

int bind(int fd, const struct sockaddr *address, socklen_t size) {
	int (*next)(int, const struct sockaddr *, socklen_t) = dlsym(RTLD_NEXT, "bind");
	struct sockaddr_in local;
	if (address->sa_family == AF_INET && ((const struct sockaddr_in *)address)->sin_addr.s_addr == htonl(INADDR_ANY)) {
		local = *(const struct sockaddr_in *)address;
		local.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
		address = (const struct sockaddr *)&local;
	}
	return next(fd, address, size);
}

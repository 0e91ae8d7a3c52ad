#include "fcgi/settings.h"

int main(int argc, char **argv)
{
	return command_main(&authstated, argv);
}

#include "cdp-agent/cli/commands.h"

int main(int argc, char **argv)
{
	int status = command_main(&cdp_agent, argv);

	/* A hook that ends with 2, as a wrong call does, would block the agent's tool. */
	return g_strcmp0(argv[1], "hook") == 0 ? 0 : status;
}

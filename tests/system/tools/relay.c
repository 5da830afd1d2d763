#include "tests/system/relay.h"

int main(void)
{
    return relay_serve();
}

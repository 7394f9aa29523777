/* The library that start_cache.c relocates. It has each kind of relocation that a memo holds. */
#pragma GCC visibility push(default)

static int own[2];
int shared;

int *relative[] = {[0 ... 150] = own, [200 ... 210] = own + 1};
int *symbolic[] = {&shared, &shared + 1};

int read_shared(void);
int call_reader(void);

int read_shared(void)
{
    return shared;
}

int call_reader(void)
{
    return read_shared() + 1;
}

CFLAGS ?= -O3
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 60

STRICT := -std=c11 -Iinclude -Wall -Wextra -Wpedantic -Wconversion -Wshadow
SANITISED := $(STRICT) -Werror -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
SOURCES := $(wildcard src/*.c)
HEADERS := $(wildcard include/*.h src/*.h)

.PHONY: all test fuzz clean

all: build/libhts.a build/example

test: build/test_hts build/example
	build/test_hts
	build/example

fuzz: build/fuzz_hts
	build/fuzz_hts -max_total_time=$(FUZZ_SECONDS) -max_len=256 -len_control=0 \
		-artifact_prefix=build/

clean:
	rm -rf build

build/%.o: src/%.c $(HEADERS) | build
	$(CC) $(STRICT) $(CFLAGS) -c $< -o $@

build/libhts.a: $(SOURCES:src/%.c=build/%.o)
	$(AR) rcs $@ $^

build/example: example.c build/libhts.a
	$(CC) $(STRICT) $(CFLAGS) $^ -o $@

# The library's calloc is renamed, so that the tests can make it fail.
build/test_hts: tests/test_hts.c tests/reference.h $(SOURCES) $(HEADERS) | build
	$(CC) $(SANITISED) -Dcalloc=fallible_calloc $< $(SOURCES) -o $@

build/fuzz_hts: tests/fuzz_hts.c tests/reference.h $(SOURCES) $(HEADERS) | build
	$(FUZZ_CC) $(SANITISED) -fsanitize=fuzzer $< $(SOURCES) -o $@

build:
	mkdir -p $@

/* SPDX-License-Identifier: MIT */
/* shipped LOAD FILE: real libraries at work on a file, and the loops that pay most for a hook. */
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <snappy.h>
#include <string>
#include <wyhash/wyhash.h>

#include "../programs/keep.h"

static void compress(const std::string &text)
{
	std::string packed;

	for (int i = 0; i < 150; i++)
		snappy::Compress(text.data(), text.size(), &packed);
}

static void decompress(const std::string &text)
{
	std::string packed, unpacked;

	snappy::Compress(text.data(), text.size(), &packed);
	for (int i = 0; i < 400; i++)
		snappy::Uncompress(packed.data(), packed.size(), &unpacked);
}

static void hash(const std::string &text)
{
	for (size_t size = 1; size < 80; size++)
		for (size_t at = 0; at + size < text.size(); at++)
			KEEP(wyhash(&text[at], size, 0, _wyp));
}

static void json(const std::string &text)
{
	nlohmann::json document;

	for (size_t at = 0; at < text.size(); at += 40)
		document.push_back({ { "at", at }, { "text", text.substr(at, 40) } });
	for (int i = 0; i < 10; i++)
		KEEP(nlohmann::json::parse(document.dump()).size());
}

static void words(const std::string &text)
{
	for (int i = 0; i < 800; i++) {
		uint64_t sum = 0, word;

		for (size_t at = 0; at + sizeof(word) < text.size(); at++) {
			memcpy(&word, &text[at], sizeof(word));
			sum = sum * 3 + word;
		}
		KEEP(sum);
	}
}

static void blocks(const std::string &)
{
	for (int i = 0; i < 40000000; i++) {
		void *block = malloc(64);

		KEEP(block);
		free(block);
	}
}

static void characters(const std::string &text)
{
	FILE *nowhere = fopen("/dev/null", "w");

	for (int i = 0; i < 200; i++)
		for (char each : text)
			putc(each, nowhere);
	fclose(nowhere);
}

static void references(const std::string &text)
{
	auto first = std::make_shared<std::string>(text);

	for (int i = 0; i < 150000000; i++)
		KEEP(std::shared_ptr<std::string>(first).get());
}

int main(int, char **arguments)
{
	const std::map<std::string, void (*)(const std::string &)> loads = {
		{ "compress", compress }, { "decompress", decompress }, { "wyhash", hash },
		{ "json", json },	  { "words", words },		{ "blocks", blocks },
		{ "putc", characters },	  { "shared_ptr", references },
	};
	std::ifstream file(arguments[2]);

	loads.at(arguments[1])(std::string(std::istreambuf_iterator<char>(file), {}));
}

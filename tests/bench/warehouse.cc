// SPDX-License-Identifier: MIT
// A workload for compilers: -DAISLES=N instantiates the standard containers for N types.
#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#ifndef AISLES
#define AISLES 1
#endif

template <int Aisle> struct Parcel {
	std::string label;
	std::vector<long> scans;
	char contents[8 + 8 * Aisle];
};

template <int Aisle> static std::string ship(const std::vector<std::string> &labels)
{
	std::map<std::string, std::deque<Parcel<Aisle>>> routes;
	std::vector<std::shared_ptr<Parcel<Aisle>>> van;
	std::string manifest;

	for (const auto &label : labels)
		routes[label.substr(0, Aisle + 1)].push_back({ label, { Aisle }, {} });
	for (auto &[route, parcels] : routes) {
		parcels.erase(parcels.begin() + parcels.size() / 2);
		for (auto &parcel : parcels)
			van.push_back(std::make_shared<Parcel<Aisle>>(std::move(parcel)));
	}
	std::stable_sort(van.begin(), van.end(),
			 [](const auto &a, const auto &b) { return a->scans < b->scans; });
	for (const auto &parcel : van)
		manifest += parcel->label + ": " + std::to_string(parcel->scans.size()) + "\n";
	return manifest;
}

template <int... Aisles>
static std::string ship_all(const std::vector<std::string> &labels,
			    std::integer_sequence<int, Aisles...> /* aisles */)
{
	return (ship<Aisles>(labels) + ...);
}

std::string manifest_of(const std::vector<std::string> &labels)
{
	return ship_all(labels, std::make_integer_sequence<int, AISLES>());
}

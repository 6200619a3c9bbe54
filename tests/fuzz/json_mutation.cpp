#include "tests/fuzz/json_mutation.h"

#include "model/base/json.h"

namespace moduscope::fuzz {
namespace {

using Json = nlohmann::json;

/// A value, and what it is called by its parent. Members of a list take the list's key.
struct Place {
    Json* value;
    std::string_view key;
};

void collect(Json& value, std::string_view key, std::vector<Place>& places)
{
    places.push_back({&value, key});
    for (auto at = value.begin(); value.is_structured() && at != value.end(); ++at)
        collect(*at, value.is_object() ? std::string_view(at.key()) : key, places);
}

const Json& awkwardValues()
{
    static const Json values = Json::parse(
        R"([null, true, false, 0, 1, 2, 3, -1, -2, 65, 0.5, 1e300, 2147483648, 4611686018427387904,
            9223372036854775807, -9223372036854775808, 18446744073709551615, "", ".", [], [[]], {}])");
    return values;
}

} // namespace

std::optional<std::string> mutateJson(const std::string& text, std::mt19937& random,
                                      const std::function<void(std::string&)>& mutateBytes)
{
    Json root;
    try {
        root = parseJson<Json>(text);
    } catch (const Error&) {
        return std::nullopt;
    }
    std::vector<Place> places;
    collect(root, {}, places);
    const auto pick = [&](const auto& all) -> const auto&
    {
        return all[random() % all.size()];
    };
    const Place place = pick(places);
    Json& value = *place.value;

    // A value from the same kind of place is likely to get past the first checks.
    std::vector<Place> alike;
    std::ranges::copy_if(places, std::back_inserter(alike),
                         [&](const Place& other) { return other.key == place.key; });
    const Place other = pick(random() % 4 == 0 ? places : alike);
    const Json donor = *other.value;

    const auto choice = random() % 6;
    if (choice == 0) {
        value = pick(awkwardValues());
    } else if (choice <= 2 || (!value.is_structured() && !value.is_string())) {
        value = value == donor ? pick(awkwardValues()) : donor;
    } else if (value.is_string()) {
        mutateBytes(value.get_ref<std::string&>());
    } else if (choice == 3 && !value.empty()) {
        value.erase(std::next(value.begin(), std::ptrdiff_t(random() % value.size())));
    } else if (value.is_array()) {
        const Json member = donor.is_array() && !donor.empty() ? pick(donor) : donor;
        value.insert(value.begin() + std::ptrdiff_t(random() % (value.size() + 1)), member);
    } else {
        std::string key(other.key);
        if (random() % 2 == 0)
            mutateBytes(key);
        value[key] = donor;
    }
    return jsonText(root);
}

} // namespace moduscope::fuzz

#include "model/transforms/recipe.h"

#include "model/io/atomic_file.h"
#include "model/io/files.h"
#include "model/io/json.h"
#include "model/transforms/transform.h"

namespace moduscope {
namespace {

constexpr int recipeVersion = 1;

OptionValue optionFrom(const std::string& key, const OrderedJson& value)
{
    if (value.is_boolean())
        return value.get<bool>();
    if (value.is_number())
        return value.get<double>();
    if (!value.is_string())
        fail(inQuotes(key), " must be text, a number, true or false");
    return value.get<std::string>();
}

Step stepFrom(const OrderedJson& json)
{
    if (!json.is_object() || !json.contains("op") || !json.at("op").is_string())
        fail(R"(a step is an object with an "op", such as {"op": "freeze"})");
    Step step{.op = json.at("op").get<std::string>()};
    for (const auto& item : json.items()) {
        const OrderedJson& value = item.value();
        if (item.key() == "op" || value.is_null())
            continue;
        if (item.key() == "select" && !value.is_string())
            fail("'select' must be text");
        if (item.key() == "leaf_only" && !value.is_boolean())
            fail("'leaf_only' must be true or false");

        if (item.key() == "select")
            step.select = value.get<std::string>();
        else if (item.key() == "leaf_only")
            step.leafOnly = value.get<bool>();
        else
            step.options[item.key()] = optionFrom(item.key(), value);
    }
    inContext(step.op, [&] { checkedOptions(step); });
    return step;
}

} // namespace

Recipe parseRecipe(std::string_view text)
{
    const OrderedJson json = parseJson(text);
    if (!json.is_object() || !json.contains("steps") || !json.at("steps").is_array())
        fail(R"(a recipe looks like {"version": 1, "steps": [...]})");
    const OrderedJson version = json.value("version", OrderedJson(recipeVersion));
    if (version.is_number() && version > recipeVersion)
        fail("the recipe has version ", version, ", which needs a newer Moduscope");
    if (version != recipeVersion)
        fail("'version' must be the number ", recipeVersion);

    Recipe recipe;
    for (const OrderedJson& step : json.at("steps"))
        recipe.push_back(
            inContext(concat("step ", recipe.size() + 1), [&] { return stepFrom(step); }));
    return recipe;
}

std::string recipeText(const Recipe& recipe)
{
    OrderedJson steps = OrderedJson::array();
    for (const Step& step : recipe) {
        OrderedJson json = {{"op", step.op}, {"select", step.select}};
        if (step.leafOnly)
            json["leaf_only"] = true;
        for (const auto& option : step.options)
            std::visit([&](const auto& value) { json[option.first] = value; }, option.second);
        steps.push_back(std::move(json));
    }
    return jsonText(OrderedJson{{"version", recipeVersion}, {"steps", steps}}, 2) + '\n';
}

Recipe loadRecipe(const std::filesystem::path& path)
{
    return inContext(path.string(), [&] { return parseRecipe(readText(path)); });
}

void saveRecipe(const Recipe& recipe, const std::filesystem::path& path)
{
    inContext(path.string(), [&] {
        AtomicFile file(path);
        file.write([&](std::ostream& stream) { stream << recipeText(recipe); });
        file.commit();
    });
}

} // namespace moduscope

#include "model/core/module.h"

#include "model/base/error.h"

#include <algorithm>
#include <charconv>

namespace moduscope {
namespace {

auto existingChild(std::vector<Module::Child>& children, std::string_view name)
{
    const auto found = std::ranges::find(children, name, &Module::Child::name);
    if (found == children.end())
        fail("there is no child module named ", inQuotes(name));
    return found;
}

} // namespace

std::string_view Module::type() const
{
    if (isWrapper())
        return op;
    return qualifiedType.empty() ? "Module" : lastComponent(qualifiedType);
}

ModulePtr Module::child(std::string_view name) const
{
    const auto found = std::ranges::find(children, name, &Child::name);
    return found == children.end() ? nullptr : found->module;
}

void Module::addChild(std::string name, ModulePtr module)
{
    if (name.empty() || name.find('.') != std::string::npos)
        fail("a module's name must not be empty or contain a dot, but it is ", inQuotes(name));
    if (child(name) || std::ranges::find(tensors, name, &Slot::name) != tensors.end())
        fail("the name ", inQuotes(name), " is taken");
    children.push_back({std::move(name), std::move(module)});
}

void Module::replaceChild(std::string_view name, ModulePtr module)
{
    existingChild(children, name)->module = std::move(module);
}

void Module::removeChild(std::string_view name)
{
    children.erase(existingChild(children, name));
}

std::string settingOf(const std::vector<Setting>& settings, std::string_view name)
{
    const auto found = std::ranges::find(settings, name, &Setting::name);
    return found == settings.end() ? std::string() : found->value;
}

std::optional<double> numberOf(const std::vector<Setting>& settings, std::string_view name)
{
    const std::string text = settingOf(settings, name);
    double number = 0;
    const bool isRead =
        std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
    return isRead ? std::optional(number) : std::nullopt;
}

} // namespace moduscope

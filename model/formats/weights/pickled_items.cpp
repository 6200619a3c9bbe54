#include "model/formats/weights/pickled_items.h"

#include "model/formats/script_names.h"
#include "model/formats/weights/tensor_recipes.h"

#include <unordered_set>

namespace moduscope::weights {
namespace {

using pickle::Value;
using Kind = Value::Kind;

bool isAtom(const Value* value)
{
    return value->kind < Kind::Tuple || value->kind == Kind::Global;
}

/// Whether it is shown in one line: an atom, or a sequence or a call with nothing but atoms in it.
bool isPlain(const Value& value)
{
    if (value.kind == Kind::Object) {
        return value.state == nullptr && value.entries.empty() && value.items.empty()
            && (value.text == "torch.Size" || std::ranges::all_of(value.arguments->items, isAtom));
    }
    return isAtom(&value) || value.kind == Kind::Persistent
        || (value.entries.empty() && std::ranges::all_of(value.items, isAtom));
}

/// The attributes of an `nn.Module`. A `GraphModule` passes them as an argument.
const Value* moduleAttributes(const Value& value)
{
    const Value* attributes = value.attributes();
    if (attributes == nullptr && value.text.starts_with("torch.fx.") && value.argumentCount() > 0)
        attributes = &value.argument(0);
    const bool isModule = attributes != nullptr && attributes->find("_parameters") != nullptr
        && attributes->find("_modules") != nullptr;
    return isModule ? attributes : nullptr;
}

/// How many members it takes to tell what a value is.
int64_t membersNear(const Value& value)
{
    int64_t count = 0;
    for (const Value* part : {&value, value.arguments, value.attributes()})
        count += part == nullptr ? 0 : std::ssize(part->items) + std::ssize(part->entries);
    return count;
}

/// A plain value's text is short anyway.
int64_t textBytesIn(const Item& item)
{
    return item.kind == Item::Kind::Plain ? 0
                                          : std::ssize(item.text) + std::ssize(item.annotations);
}

class Converter {
public:
    Converter(const Container& container, const ScriptClasses& classes, const Progress& progress)
        : m_tensors(container)
        , m_classes(classes)
        , m_progress(progress)
    {
    }

    Item convert(const Value& value, const std::string& name)
    {
        constexpr size_t deepest = 200;
        // A few shared lists can stand for more entries than any memory holds.
        m_progress.throwIfCancelled();
        m_entries.spend();
        m_nameBytes.spend(m_pathLength + std::ssize(name));
        m_members.spend(membersNear(value));
        if (m_open.size() == deepest || std::ranges::count(m_open, &value) > 0)
            return Item::plain(name, "…");
        m_open.push_back(&value);
        m_names.push_back(name);
        m_pathLength += std::ssize(name);
        Item item = describe(value);
        item.name = name;
        m_nameBytes.spend(textBytesIn(item));
        m_pathLength -= std::ssize(name);
        m_names.pop_back();
        m_open.pop_back();
        return item;
    }

    int64_t valuelessCount() const { return m_tensors.valuelessCount(); }

private:
    std::optional<Item> readTensor(const Value& value)
    {
        try {
            return m_tensors.read(value);
        } catch (const std::exception& exception) {
            const std::string name = join({m_names.begin() + 1, m_names.end()}, ".");
            fail(trimmed("the tensor " + name), ": ", toError(exception).what());
        }
    }

    Item describe(const Value& value)
    {
        if (std::optional<Item> tensor = readTensor(value))
            return std::move(*tensor);
        if (const auto known = m_classes.find(value.text);
            value.kind == Kind::Object && known != m_classes.end())
            return scriptModule(value, known->second);
        if (value.text.starts_with("torch._dynamo.") && value.argumentCount() > 0
            && moduleAttributes(value.argument(0)) != nullptr)
            return convert(value.argument(0), {}); // what torch.compile has wrapped
        if (const Value* attributes = moduleAttributes(value))
            return module(value, *attributes);
        if (isPlain(value))
            return Item::plain({}, pickle::repr(value));
        // Objects such as configurations point at their parents and at each other.
        if (value.kind == Kind::Object && !m_seenObjects.insert(&value).second)
            return Item::plain({}, concat("the same ", value.text, " as before"));
        return group(value);
    }

    void addMembers(const Value& value, Item& parent)
    {
        for (size_t i = 0; i < value.items.size(); ++i)
            parent.add(convert(*value.items[i], std::to_string(i)));
        for (const Value::Entry& entry : value.entries)
            parent.add(convert(*entry.value, keyText(*entry.key)));
    }

    Item group(const Value& value)
    {
        Item item{.text = value.kind == Kind::Object ? std::string(value.text) : ""};
        addMembers(value, item);
        if (value.kind == Kind::Dict) {
            readMetadata(value, item);
        } else if (const Value* attributes = value.attributes()) {
            if (value.entries.empty()) // or else they are usually the entries once more
                addMembers(*attributes, item);
        } else if (value.state != nullptr) {
            item.add(convert(*value.state, "state"));
        } else if (value.text.starts_with("torch._tensor._rebuild_from_type")) {
            item.text = value.argument(1).text;
            addMembers(value.argument(3), item);
        } else if (value.kind == Kind::Object && item.children.empty()) {
            addMembers(*value.arguments, item);
        }
        return item;
    }

    /// A key that is kept beside the items.
    std::string countedKey(const Value::Entry& entry)
    {
        std::string key = keyText(*entry.key);
        m_entries.spend();
        m_nameBytes.spend(std::ssize(key));
        m_members.spend(membersNear(*entry.value));
        return key;
    }

    void readMetadata(const Value& dict, Item& item)
    {
        if (const Value* annotations = dict.attribute("_moduscope"))
            item.annotations = annotations->text;
        const Value* metadata = dict.attribute("_metadata");
        if (metadata == nullptr)
            return;
        for (const Value::Entry& entry : metadata->entries) {
            std::string path = countedKey(entry);
            if (const Value* version = entry.value->find("version"))
                item.versions.emplace_back(std::move(path), version->integer);
        }
        // With keep_vars=True all parameters are marked, so the rest are buffers. Quantised layers
        // mark some.
        const auto isUnmarkedWeight = [](const Item& child) {
            return !child.kindIsKnown
                && (lastComponent(child.name) == "weight"
                    || child.name.ends_with("_packed_params"));
        };
        if (std::ranges::any_of(item.children, &Item::kindIsKnown)
            && std::ranges::none_of(item.children, isUnmarkedWeight)) {
            for (Item& child : item.children) {
                if (!child.kindIsKnown)
                    child.markAs(TensorKind::Buffer);
            }
        }
    }

    void addSetting(const Value::Entry& entry, Item& module)
    {
        const std::string name = countedKey(entry);
        if (!name.starts_with('_') && entry.value->kind != Kind::Dict && isPlain(*entry.value))
            module.settings.push_back({name, pickle::repr(*entry.value, 60)});
    }

    Item module(const Value& value, const Value& attributes)
    {
        Item item{.kind = Item::Kind::Module, .text = std::string(value.text)};
        if (value.attributes() == nullptr)
            item.text = "torch.fx.GraphModule";
        const Value* transient = attributes.find("_non_persistent_buffers_set");
        for (const std::string_view store : {"_parameters", "_buffers", "_modules"}) {
            const Value* members = attributes.find(store);
            for (size_t i = 0; members != nullptr && i < members->entries.size(); ++i) {
                const Value::Entry& entry = members->entries[i];
                m_members.spend(1 + (transient == nullptr ? 0 : membersNear(*transient)));
                if (entry.value->kind == Kind::None)
                    continue;
                Item child = convert(*entry.value, keyText(*entry.key));
                child.markAs(store == "_buffers" ? TensorKind::Buffer : TensorKind::Parameter);
                child.tensor.persistent = transient == nullptr
                    || std::ranges::count(transient->items, child.name, &Value::text) == 0;
                if (store == "_modules" && child.kind == Item::Kind::Group)
                    child.kind = Item::Kind::Module; // one with a __getstate__ of its own
                item.add(std::move(child));
            }
        }
        for (const Value::Entry& entry : attributes.entries) {
            if (entry.value->text.ends_with("ScriptObject")) // packed, quantised weights
                item.add(convert(*entry.value, keyText(*entry.key)));
            else
                addSetting(entry, item);
        }
        return item;
    }

    Item scriptModule(const Value& value, const ScriptClass& declared)
    {
        Item item{.kind = Item::Kind::Module, .text = unmangled(value.text)};
        if (value.state != nullptr && value.state->kind != Kind::Dict) { // from __getstate__
            item.add(convert(*value.state, "state"));
            return item;
        }
        for (size_t i = 0; value.state != nullptr && i < value.state->entries.size(); ++i) {
            const Value::Entry& entry = value.state->entries[i];
            Item child = convert(*entry.value, keyText(*entry.key));
            const bool isParameter = declared.parameters.contains(child.name);
            const bool isDeclared = isParameter || declared.buffers.contains(child.name);
            if (child.kind == Item::Kind::Tensor && isDeclared)
                child.markAs(isParameter ? TensorKind::Parameter : TensorKind::Buffer);
            if (child.kind == Item::Kind::Module
                || (child.tensorCount > 0 && (isDeclared || child.kind == Item::Kind::Group)))
                item.add(std::move(child));
            else if (entry.value->kind != Kind::None)
                addSetting(entry, item);
        }
        return item;
    }

    TensorRecipes m_tensors;
    const ScriptClasses& m_classes;
    const Progress& m_progress;
    /// The values on the way to the current one, and their names.
    std::vector<const Value*> m_open;
    Strings m_names;
    std::unordered_set<const Value*> m_seenObjects;
    int64_t m_pathLength = 0;
    Allowance m_entries{limit::entries, "entries"};
    Allowance m_nameBytes{limit::nameBytes, "bytes of names"};
    Allowance m_members{limit::pickleMembers, "members in its lists and dicts"};
};

} // namespace

Item itemsOf(const Container& container, Strings& warnings, const Progress& progress,
             const ScriptClasses& classes)
{
    Converter converter(container, classes, progress);
    Item root = converter.convert(*container.root, {});
    if (const int64_t count = converter.valuelessCount(); count > 0) {
        if (root.tensorCount == 0)
            fail("its tensors have no values: they were saved from the meta device");
        warnings.push_back(concat("Left out ", counted(count, "tensor"),
                                  " saved from the meta device, without values."));
    }
    return root;
}

} // namespace moduscope::weights

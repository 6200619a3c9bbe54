#include "model/formats/weights/contents.h"

namespace moduscope::weights {
namespace {

int64_t elementsIn(const Item& item)
{
    double count = item.kind == Item::Kind::Tensor ? double(item.tensor.value.elementCount()) : 0;
    for (const Item& child : item.children)
        count += double(elementsIn(child));
    return int64_t(std::min(count, 1e18));
}

std::string summaryOf(const Item& item)
{
    if (item.kind == Item::Kind::Tensor) {
        const Tensor& value = item.tensor.value;
        return value.elementCount() == 1 ? concat("tensor(", value.valueText(0), ')')
                                         : value.dtype() + shapeText(value.shape());
    }
    if (item.tensorCount == 0)
        return item.text;
    return concat(item.text, item.text.empty() ? "" : ": ", counted(item.tensorCount, "tensor"),
                  ", ", counted(elementsIn(item), "value"));
}

class Lister {
public:
    explicit Lister(const Choice& choice)
        : m_choice(choice)
    {
    }

    /// For an item that is, holds or lies within the network.
    void search(const Item& item, const std::string& key)
    {
        for (const Item& child : item.children) {
            const bool isOwn = child.tensorCount > 0 || child.kind == Item::Kind::Module;
            const std::string name = joinPath(key, child.name);
            if (isOwn && !m_choice.leftOut.contains(&child)
                && (isBelow(name, m_choice.key) || isBelow(m_choice.key, name)))
                search(child, name);
            else
                list(child, name, /*withTensors=*/true);
        }
    }

    std::vector<Content> finish() &&
    {
        if (m_omitted > 0)
            m_contents.push_back({"…", concat("and ", groupedDigits(m_omitted), " more")});
        return std::move(m_contents);
    }

private:
    void list(const Item& item, const std::string& key, bool withTensors)
    {
        // Long tables, such as a thousand class names, must not crowd out what follows them.
        constexpr size_t mostChildren = 200;
        constexpr size_t mostLines = 5000;
        if (item.tensorCount > 0 && !withTensors)
            return;
        if (m_contents.size() >= mostLines) {
            ++m_omitted;
            return;
        }
        if (std::string summary = summaryOf(item); !summary.empty())
            m_contents.push_back(
                {key, std::move(summary), item.tensorCount > 0 && item.kind != Item::Kind::Tensor});
        if (item.kind != Item::Kind::Group)
            return;
        const bool isList = !item.children.empty() && item.children.front().name == "0";
        for (size_t i = 0; i < std::min(item.children.size(), mostChildren); ++i) {
            // Lightning keeps its optimisers in a list.
            const Item& child = item.children[i];
            list(child, joinPath(key, child.name), isList && child.kind == Item::Kind::Group);
        }
        if (item.tensorCount == 0 && item.children.size() > mostChildren)
            m_contents.push_back(
                {key + ".…",
                 concat("and ", groupedDigits(int64_t(item.children.size() - mostChildren)),
                        " more")});
    }

    const Choice& m_choice;
    std::vector<Content> m_contents;
    int64_t m_omitted = 0;
};

} // namespace

bool isBelow(std::string_view name, std::string_view key)
{
    return key.empty()
        || (name.starts_with(key) && (name.size() == key.size() || name[key.size()] == '.'));
}

std::vector<Content> contentsBeside(const Item& root, const Choice& choice)
{
    if (root.kind == Item::Kind::Plain)
        return {{".", root.text}};
    Lister lister(choice);
    lister.search(root, {});
    return std::move(lister).finish();
}

} // namespace moduscope::weights

#include "model/core/slices.h"

#include "model/core/selector.h"

#include <regex>

namespace moduscope {
namespace {

/// Its groups are the start, the colon and the end.
const std::regex& sliceSyntax()
{
    static const std::regex syntax(R"(\.?\[(?!\])(-?\d{1,9})?(?:(:)(-?\d{1,9})?)?\])");
    return syntax;
}

/// From `start` on in the pattern, as what lies before it is a path that has been put in.
void expandFrom(const std::string& pattern, size_t start, const Outline& outline,
                std::vector<Glob>& globs)
{
    std::smatch slice;
    if (!std::regex_search(pattern.begin() + std::ptrdiff_t(start), pattern.end(), slice,
                           sliceSyntax())) {
        globs.emplace_back(pattern);
        return;
    }
    const Glob container(std::string(pattern.begin(), slice[0].first));
    for (const Outline::Node& node : outline.nodes()) {
        if (!container.matches(node.path))
            continue;
        Strings children;
        for (const Module::Child& child : node.module->children) {
            if (!child.module->isWrapper())
                children.push_back(joinPath(node.path, child.name));
        }
        const auto indexAt = [&, count = std::ssize(children)](int group, int64_t otherwise) {
            const int64_t index = slice[group].matched ? std::stoll(slice[group]) : otherwise;
            return index < 0 ? index + count : index;
        };
        const int64_t first = indexAt(1, 0);
        const int64_t end =
            std::min(std::ssize(children), slice[2].matched ? indexAt(3, INT32_MAX) : first + 1);
        for (int64_t index = std::max<int64_t>(0, first); index < end; ++index) {
            const std::string path = Selector::escape(children[index]);
            expandFrom(path + slice.suffix().str(), path.size(), outline, globs);
        }
    }
}

} // namespace

bool hasSlice(const std::string& pattern)
{
    return pattern.find('[') != pattern.npos && std::regex_search(pattern, sliceSyntax());
}

std::string withoutSlices(const std::string& pattern)
{
    return hasSlice(pattern) ? std::regex_replace(pattern, sliceSyntax(), "") : pattern;
}

std::vector<Glob> expandSlices(const std::string& pattern, const Outline& outline)
{
    std::vector<Glob> globs;
    expandFrom(pattern, 0, outline, globs);
    return globs;
}

} // namespace moduscope

#include "model/formats/torchscript/provenance.h"

#include <torch/csrc/jit/ir/constants.h>

namespace moduscope::torchscript {
namespace {

c10::IValue constantOf(const jit::Value* value)
{
    if (value->node()->kind() == c10::prim::ListConstruct
        && value->type()->isSubtypeOf(*c10::ListType::ofInts())) {
        const auto members = c10::fmap(value->node()->inputs(), constantOf);
        return std::ranges::all_of(members, &c10::IValue::isInt)
            ? c10::ivalue::Tuple::create(members)
            : c10::IValue();
    }
    return jit::toIValue(value).value_or(c10::IValue());
}

/// The line of Python that an archive's code was made from.
std::string originalLine(const jit::SourceRange& serialised)
{
    const std::optional<jit::SourceRange> range = serialised.findSourceRangeThatGenerated();
    const auto place = range ? range->file_line_col() : std::nullopt;
    if (!place)
        return {};
    const auto& [file, line, column] = *place;
    const std::string text = range->source()->text_str().str();
    if (range->size() < text.size()) { // scripted: the text is the function
        const size_t start = text.rfind('\n', range->start()) + 1;
        const std::string_view code =
            std::string_view(text).substr(start, text.find('\n', start) - start);
        return isTorchSource(file) ? "" : concat(file, ':', line, "  ", trimmed(code));
    }
    // Traced: the range is all of the text, which is the stack, innermost first, in lines such as
    // "net.py(9): forward".
    for (const std::string& frame : split(text, '\n')) {
        const size_t end = frame.rfind("): ");
        const size_t start = frame.rfind('(', end);
        if (end != frame.npos && start != frame.npos && !isTorchSource(frame))
            return concat(frame.substr(0, start), ':', frame.substr(start + 1, end - start - 1));
    }
    return {};
}

} // namespace

void describeSite(const jit::Node& node, Site& site)
{
    const c10::FunctionSchema* schema = site.isCall() ? nullptr : node.maybeSchema();
    for (size_t i = 0;
         schema != nullptr && i < std::min(node.inputs().size(), schema->arguments().size()); ++i) {
        const c10::Argument& argument = schema->arguments()[i];
        const auto text = settingText(constantOf(node.input(i)));
        if (text && text != settingText(argument.default_value().value_or(c10::IValue())))
            site.settings.push_back({argument.name(), *text});
    }

    std::vector<jit::SourceRange> ranges = {node.sourceRange()};
    if (const auto inlined = node.callstack()) {
        for (const jit::InlinedCallStackEntry& call : (*inlined)->vec())
            ranges.insert(ranges.begin() + 1, std::get<1>(call));
    }
    try {
        for (auto range = ranges.begin(); range != ranges.end() && site.source.empty(); ++range)
            site.source = originalLine(*range);
    } catch (const std::exception&) {
        return; // the model runs without its debugging records
    }
}

} // namespace moduscope::torchscript

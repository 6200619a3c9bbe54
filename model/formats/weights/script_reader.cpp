#include "model/formats/weights/pickled_items.h"
#include "model/formats/weights/readers.h"

namespace moduscope::weights {
namespace {

/// The names in a line such as `__parameters__ = ["weight", "bias", ]`.
std::set<std::string, std::less<>> quotedNames(std::string_view line)
{
    std::set<std::string, std::less<>> names;
    const Strings parts = split(line, '"');
    for (size_t i = 1; i < parts.size(); i += 2)
        names.insert(parts[i]);
    return names;
}

/// The file `code/a/b.py` declares the classes `a.b.Name`.
ScriptClasses declaredClasses(const ZipReader& archive)
{
    constexpr std::string_view folder = "code/";
    constexpr std::string_view opening = "class ";
    constexpr std::string_view base = "(Module):";
    ScriptClasses classes;
    for (const std::string& entry : archive.names()) {
        if (!entry.starts_with(folder) || !entry.ends_with(".py"))
            continue;
        std::string package = entry.substr(folder.size(), entry.rfind('.') - folder.size());
        std::ranges::replace(package, '/', '.');
        ScriptClass* current = nullptr;
        for (const std::string& line : split(archive.read(entry), '\n')) {
            if (line.starts_with(opening) && line.ends_with(base))
                current = &classes[joinPath(
                    package, line.substr(opening.size(), line.find('(') - opening.size()))];
            else if (current != nullptr && line.starts_with("  __parameters__"))
                current->parameters = quotedNames(line);
            else if (current != nullptr && line.starts_with("  __buffers__"))
                current->buffers = quotedNames(line);
        }
    }
    return classes;
}

} // namespace

Item readScriptWeights(const ModelFile& source, Origin& origin, const Progress& progress)
{
    const ZipReader& archive = source.archive.value();
    const auto file = std::make_shared<MappedFile>(source.path);
    origin.format = Format::TorchScript;
    origin.files.push_back(file);
    Item root = itemsOf(readZipContainer(archive, "data", file, progress), origin.warnings,
                        progress, declaredClasses(archive));
    if (root.tensorCount == 0) {
        Item constants = itemsOf(readZipContainer(archive, "constants", file, progress),
                                 origin.warnings, progress);
        constants.name = "constants";
        if (constants.tensorCount > 0) {
            origin.warnings.emplace_back(
                "torch.jit.freeze or mobile optimisation has turned the weights into "
                "constants, which have numbers instead of names.");
            root.add(std::move(constants));
        }
    }
    return root;
}

} // namespace moduscope::weights

#include "model/formats/pt2/schema.h"
#include "model/formats/weights/pickled_items.h"
#include "model/formats/weights/readers.h"

namespace moduscope::weights {
namespace {

using pt2::Json;

struct Layout {
    const char* graph;
    const char* weights;
    const char* constants;
};

constexpr auto layouts = std::to_array<Layout>({
    {"models/model.json", "data/weights/model.pt", "data/constants/model.pt"},
    {"serialized_exported_program.json", "serialized_state_dict.pt", "serialized_constants.pt"},
    {"serialized_exported_program.json", "serialized_state_dict.json", "serialized_constants.json"},
});

const Layout* layoutOf(const ZipReader& archive)
{
    const auto* found = std::ranges::find_if(
        layouts, [&](const Layout& layout) { return archive.contains(layout.weights); });
    return found == layouts.end() ? nullptr : found;
}

/// Each store is a whole torch.save archive within the outer one.
Item readStore(const ZipReader& archive, const char* entry, Origin& origin,
               const Progress& progress)
{
    std::string bytes = archive.contains(entry) ? archive.read(entry) : "";
    if (bytes.empty())
        return {};
    ZipReader inner = ZipReader::ofBytes(std::move(bytes));
    inner.enterTopFolder();
    return itemsOf(readZipContainer(inner, "data", nullptr, progress), origin.warnings, progress);
}

void addModules(const Json& graphModule, Item& root)
{
    std::map<std::string, std::string> classes;
    for (const Json& node : pt2::listAt(graphModule.at("graph"), "nodes")) {
        for (const pt2::Frame& frame : pt2::moduleStack(node))
            classes.emplace(frame.path, frame.qualifiedType);
    }
    root.text = classes[""];
    for (const Json& entry : pt2::listAt(graphModule, "module_call_graph")) {
        const auto path = entry.at("fqn").get<std::string>();
        if (!path.empty() && path.find('@') == path.npos)
            root.add({Item::Kind::Module, path, classes[path]});
    }
}

} // namespace

bool isOldExport(const ModelFile& source)
{
    return source.archive && layoutOf(*source.archive) != nullptr;
}

Item readOldExport(const ModelFile& source, Origin& origin, const Progress& progress)
{
    const ZipReader& archive = source.archive.value();
    const Layout& layout = *layoutOf(archive);
    origin.format = Format::Pt2;
    origin.obstacle =
        "it has the .pt2 layout of PyTorch 2.8 or older; export it again with a newer PyTorch";

    Item root{.kind = Item::Kind::Module};
    std::set<std::string> transientBuffers;
    const std::string text = archive.read(layout.graph);
    inContext("its graph cannot be read", [&] {
        const Json model = parseJson<Json>(text);
        addModules(model.at("graph_module"), root);
        for (const Json& spec :
             model.at("graph_module").at("signature").value("input_specs", Json::array())) {
            if (spec.contains("buffer") && spec.at("buffer").is_object())
                transientBuffers.insert(spec.at("buffer").at("buffer_name").get<std::string>());
        }
    });

    for (const char* store : {layout.weights, layout.constants}) {
        for (Item& item : readStore(archive, store, origin, progress).children) {
            item.tensor.persistent = store == layout.weights;
            if (!item.tensor.persistent && !transientBuffers.contains(item.name))
                continue;
            // Parameters are pickled as such, so all else is a buffer.
            if (!item.kindIsKnown)
                item.markAs(TensorKind::Buffer);
            root.add(std::move(item));
        }
    }
    return root;
}

} // namespace moduscope::weights

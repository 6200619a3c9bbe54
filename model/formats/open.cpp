#include "model/formats/open.h"

#include "model/core/torch_silence.h"
#include "model/core/tree_builder.h"
#include "model/formats/annotations.h"
#include "model/formats/pt2/reader.h"
#include "model/formats/torchscript/reader.h"
#include "model/io/files.h"

#include <algorithm>

namespace moduscope {
namespace {

constexpr std::string_view howToSave = "Save the model with torch.export.save or torch.jit.save";

[[noreturn]] void refuseNonArchive(std::string_view start)
{
    if (const std::string foreign = describeForeign(start); !foreign.empty())
        fail("this is not a model: it is ", foreign);
    if (start.size() > 8 && start[8] == '{' && start[7] == '\0')
        fail("this safetensors file has weights but no forward pass. ", howToSave);
    if (start.starts_with('\x80'))
        fail("this is a Python pickle, as torch.save writes, with no forward pass. ", howToSave);
    if (std::string_view("PK\x03\x04").starts_with(start))
        fail("the archive is truncated");
    fail("this is not a PyTorch model: it is neither a torch.export archive nor TorchScript");
}

Format detectFormat(const ZipReader& archive)
{
    if (archive.contains("archive_format"))
        return Format::Pt2;
    if (archive.contains("constants.pkl") && archive.contains("data.pkl"))
        return Format::TorchScript;
    if (archive.contains("serialized_exported_program.json"))
        fail("this .pt2 has the layout of PyTorch 2.7 or older. Save it with a newer PyTorch");
    if (archive.contains("data.pkl"))
        fail("this is a checkpoint, as torch.save writes, with no forward pass. ", howToSave);
    const auto isArray = [](const std::string& name) { return name.ends_with(".npy"); };
    if (std::ranges::any_of(archive.names(), isArray))
        fail("this is not a model: it is a NumPy .npz file of data");
    fail("this is not a PyTorch model: it is a zip archive of something else");
}

ExtraFiles readExtraFiles(const ZipReader& archive)
{
    constexpr std::string_view folder = "extra/";
    ExtraFiles files;
    for (const std::string& name : archive.names()) {
        if (name.starts_with(folder))
            files.emplace(name.substr(folder.size()), archive.read(name));
    }
    return files;
}

} // namespace

Network openModel(const std::filesystem::path& path, const Progress& progress)
{
    const TorchSilence silence;
    return inContext(path.string(), [&] {
        const std::string start = readStart(path, 64);
        if (!ZipReader::looksLikeZip(start))
            refuseNonArchive(start);
        ZipReader archive(path);
        archive.enterTopFolder();

        Origin origin{.path = path, .format = detectFormat(archive)};
        ExtraFiles extraFiles = readExtraFiles(archive);
        const Annotations annotations = readAnnotations(extraFiles, origin.warnings);
        origin.classNames = annotations.classNames;

        TreeBuilder tree;
        const ModelSource source{path, archive, std::move(extraFiles), progress};
        const auto program = origin.format == Format::Pt2
            ? pt2::read(source, tree, origin.warnings)
            : torchscript::read(source, tree, origin.warnings);
        if (const std::string& obstacle = program->listing().obstacle; !obstacle.empty())
            origin.warnings.push_back(concat("The model cannot run: ", obstacle, '.'));

        Network network = std::move(tree).build(program, std::move(origin));
        for (const std::string& name : annotations.heldStatistics) {
            if (const auto id = network.outline().findTensor(name))
                network.tensor(*id).held = true;
        }
        return network;
    });
}

} // namespace moduscope

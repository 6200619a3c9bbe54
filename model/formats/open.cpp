#include "model/formats/open.h"

#include "model/base/files.h"
#include "model/base/torch_silence.h"
#include "model/formats/annotations.h"
#include "model/formats/arrays/safetensors.h"
#include "model/formats/pt2/reader.h"
#include "model/formats/torchscript/reader.h"
#include "model/formats/tree_builder.h"
#include "model/formats/weights/assembly.h"
#include "model/formats/weights/container.h"
#include "model/formats/weights/hub_config.h"
#include "model/formats/weights/readers.h"
#include "model/formats/weights/shards.h"

#include <algorithm>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

/// Opens a TorchScript archive as all the tensors that it stores, instead of as a program.
constexpr std::string_view storedKey = "stored";

enum class FileKind { Pt2, OldPt2, TorchScript, Checkpoint, Safetensors, Index };

/// A file, told apart by its content.
struct ModelFile {
    fs::path path;
    FileKind kind = FileKind::Checkpoint;
    std::optional<ZipReader> archive;
};

FileKind kindOfArchive(const ZipReader& archive)
{
    if (weights::isOldExport(archive))
        return FileKind::OldPt2;
    if (archive.contains("archive_format"))
        return FileKind::Pt2;
    const auto isCode = [](const std::string& name) { return name.starts_with("code/"); };
    if ((archive.contains("constants.pkl") && !archive.contains("model.json"))
        || (archive.contains("data.pkl") && std::ranges::any_of(archive.names(), isCode)))
        return FileKind::TorchScript;
    if (archive.contains("data.pkl"))
        return FileKind::Checkpoint;
    if (archive.contains("model.json"))
        fail("this is TorchScript in the old format of PyTorch 1.2 and earlier; load it with a "
             "PyTorch of that time, and save it again with 1.3 or newer");
    if (archive.contains("xl/workbook.xml"))
        fail("this is not a model: it is an Excel .xlsx workbook");
    if (archive.contains("project.json"))
        fail("this is not a model: it is a Moduscope project");
    const auto isArray = [](const std::string& name) { return name.ends_with(".npy"); };
    if (std::ranges::any_of(archive.names(), isArray))
        fail("this is not a model: it is a NumPy .npz file of data");
    fail("this is not a PyTorch model: it is a zip archive of something else");
}

FileKind kindOfOther(std::string_view start)
{
    if (looksLikeSafetensors(start))
        return FileKind::Safetensors;
    if (const std::string foreign = describeForeign(start); !foreign.empty())
        fail("this is not a model: it is ", foreign);
    if (weights::looksLikeLegacy(start))
        return FileKind::Checkpoint;
    // An index may have a byte order mark.
    if (const size_t first =
            start.find_first_not_of(std::string_view(" \t\r\n\xEF\xBB\xBF\xFE\xFF\0", 10));
        first != start.npos && start[first] == '{')
        return FileKind::Index;
    if (start.size() > 8 && start.substr(4).starts_with("PTMF"))
        fail("this mobile model is in the flatbuffer form; save it without _use_flatbuffer");
    if (std::string_view("PK\x03\x04").starts_with(start))
        fail("the archive is truncated");
    fail("this is not a PyTorch model: it is no torch.export or TorchScript archive, checkpoint or "
         "safetensors file");
}

ModelFile identify(const fs::path& path)
{
    const std::string start = readStart(path, 512);
    if (!ZipReader::looksLikeZip(start))
        return {path, kindOfOther(start)};
    ZipReader archive(path);
    archive.enterTopFolder();
    const FileKind kind = kindOfArchive(archive);
    archive.checkUnpackedSize();
    return {path, kind, std::move(archive)};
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

Network openProgram(const fs::path& path, const ZipReader& archive, Origin origin,
                    const Progress& progress)
{
    ExtraFiles extraFiles = readExtraFiles(archive);
    const Annotations annotations = readAnnotations(extraFiles, origin.warnings);
    annotations.describe(origin);
    TreeBuilder tree;
    annotations.describe(tree);

    const ModelSource source{path, archive, std::move(extraFiles), progress};
    const auto program = origin.format == Format::Pt2
        ? pt2::read(source, tree, origin)
        : torchscript::read(source, tree, origin.warnings);
    if (const std::string& obstacle = program->listing().obstacle; !obstacle.empty())
        origin.warnings.push_back(concat("The model cannot run: ", obstacle, '.'));
    if (origin.format == Format::TorchScript && torchscript::hidesWeights(archive, tree)) {
        origin.otherKeys.emplace_back(storedKey);
        origin.hidesWeights = true;
        origin.warnings.push_back(
            concat("Constant and packed weights run, but are not listed. The key ",
                   inQuotes(storedKey), " shows them."));
    }
    Network network = std::move(tree).build(program, std::move(origin));
    for (const std::string& name : annotations.heldStatistics) {
        if (const auto id = network.outline().findTensor(name))
            network.tensor(*id).held = true;
    }
    return network;
}

weights::Item readWeights(const ModelFile& file, Origin& origin, const Progress& progress)
{
    if (file.kind == FileKind::Safetensors)
        return weights::readSafetensors(file.path, origin);
    if (file.kind != FileKind::Checkpoint)
        fail("it is neither a safetensors file nor a checkpoint");
    return weights::readCheckpoint(file.path, file.archive ? &*file.archive : nullptr, origin,
                                   progress);
}

weights::Item readWeightsOrShards(const ModelFile& file, Origin& origin, const Progress& progress)
{
    const fs::path index =
        file.kind == FileKind::Index ? file.path : weights::indexListing(file.path);
    const auto readShard = [&](const fs::path& shard) {
        return readWeights(identify(shard), origin, progress);
    };
    weights::Item root = index.empty() ? readWeights(file, origin, progress)
                                       : weights::readShards(index, origin, readShard);
    const std::string name = file.path.filename();
    if (!index.empty() || file.path != origin.path || name == "model.safetensors"
        || name == "pytorch_model.bin")
        weights::addHubConfig(file.path.parent_path(), root, origin);
    return root;
}

/// Checking a small file costs less than opening the window. A large one is checked before its
/// values are exported or loaded into another model.
void verifyIfSmall(const Origin& origin, const Progress& progress)
{
    constexpr size_t largestChecked = size_t{512} << 20;
    size_t size = 0;
    for (const auto& file : origin.files)
        size += file->bytes().size();
    if (size <= largestChecked)
        origin.verify(progress);
}

Network openFile(const ModelFile& file, const std::string& key, Origin origin,
                 const Progress& progress)
{
    weights::Item root;
    if (!file.archive || file.kind == FileKind::Checkpoint) {
        root = readWeightsOrShards(file, origin, progress);
    } else if (file.kind == FileKind::TorchScript && key == storedKey) {
        origin.obstacle = "it was opened for its stored tensors";
        root = weights::readScriptWeights(file.path, *file.archive, origin, progress);
        root.name = storedKey;
        weights::Item wrapper;
        wrapper.add(std::move(root));
        root = std::move(wrapper);
    } else if (!key.empty() && key != ".") {
        fail("a key picks one network of a checkpoint or safetensors file, and this is neither");
    } else if (file.kind == FileKind::OldPt2) {
        root = weights::readOldExport(*file.archive, origin, progress);
    } else {
        origin.format = file.kind == FileKind::Pt2 ? Format::Pt2 : Format::TorchScript;
        try {
            return openProgram(file.path, *file.archive, origin, progress);
        } catch (const torchscript::CannotCompile& obstacle) {
            origin.obstacle = obstacle.what();
            root = weights::readScriptWeights(file.path, *file.archive, origin, progress);
        }
    }
    if (origin.format == Format::Pt2 || origin.format == Format::TorchScript)
        origin.warnings.push_back(concat("The model cannot run: ", origin.obstacle, '.'));
    verifyIfSmall(origin, progress);
    Network network = weights::assemble(root, key, std::move(origin));
    weights::addAdapterConfig(file.path.parent_path(), network);
    return network;
}

} // namespace

Network openModel(const fs::path& path, const Progress& progress)
{
    return openModelAt(path, {}, progress);
}

Network openModelAt(const fs::path& path, const std::string& key, const Progress& progress)
{
    const TorchSilence silence;
    std::error_code ignored;
    const fs::path file = fs::is_directory(path, ignored)
        ? inContext(path.string(), [&] { return weights::modelFileIn(path); })
        : path;
    return inContext(file.string(),
                     [&] { return openFile(identify(file), key, {.path = path}, progress); });
}

} // namespace moduscope

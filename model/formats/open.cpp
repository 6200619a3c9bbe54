#include "model/formats/open.h"

#include "model/base/hub_cache.h"
#include "model/base/torch_silence.h"
#include "model/core/cuda_library.h"
#include "model/formats/annotations.h"
#include "model/formats/file_formats.h"
#include "model/formats/pt2/reader.h"
#include "model/formats/weights/assembly.h"
#include "model/formats/weights/hub_config.h"
#include "model/formats/weights/shards.h"

namespace moduscope {
namespace {

namespace fs = std::filesystem;

/// Opens a TorchScript archive as all the tensors that it stores, instead of as a program.
constexpr std::string_view storedKey = "stored";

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

Network openProgram(const ModelFile& file, const FileFormat& format, Origin origin,
                    const Progress& progress)
{
    const ZipReader& archive = file.archive.value();
    ExtraFiles extraFiles = readExtraFiles(archive);
    const Annotations annotations = readAnnotations(extraFiles, origin.warnings);
    annotations.describe(origin);
    TreeBuilder tree;
    annotations.describe(tree);

    const auto program =
        format.readProgram({file.path, archive, std::move(extraFiles), progress}, tree, origin);
    if (const std::string& obstacle = program->listing().obstacle; !obstacle.empty())
        origin.warnings.push_back(concat("The model cannot run: ", obstacle, '.'));
    if (origin.hidesWeights) {
        origin.otherKeys.emplace_back(storedKey);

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

weights::Item readWeightsOrShards(const ModelFile& file, const FileFormat& format, Origin& origin,
                                  const Progress& progress)
{
    const fs::path index =
        format.holds == FileFormat::Holds::Index ? file.path : weights::indexListing(file.path);
    const auto readShard = [&](const fs::path& path) {
        const ModelFile shard(path);
        const FileFormat& own = formatOf(shard);
        if (own.holds != FileFormat::Holds::Weights)
            fail("it is neither a safetensors file nor a checkpoint");
        return own.readWeights(shard, origin, progress);
    };
    weights::Item root = index.empty() ? format.readWeights(file, origin, progress)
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
    const FileFormat& format = formatOf(file);
    weights::Item root;
    if (format.holds != FileFormat::Holds::Program) {
        root = readWeightsOrShards(file, format, origin, progress);
    } else if (key == storedKey && format.readProgram != nullptr && format.readWeights != nullptr) {
        origin.obstacle = "it was opened for its stored tensors";
        weights::Item stored = format.readWeights(file, origin, progress);
        stored.name = storedKey;
        root.add(std::move(stored));
    } else if (!key.empty() && key != ".") {
        fail("a key picks one network of a checkpoint or safetensors file, and this is neither");
    } else {
        try {
            if (format.readProgram != nullptr)
                return openProgram(file, format, origin, progress);
        } catch (const CannotCompile& obstacle) {
            origin.obstacle = obstacle.what();
        }
        root = format.readWeights(file, origin, progress);
    }
    if (format.holds == FileFormat::Holds::Program)
        origin.warnings.push_back(concat("The model cannot run: ", origin.obstacle, '.'));
    verifyIfSmall(origin, progress);
    Network network = weights::assemble(root, key, std::move(origin));
    weights::addAdapterConfig(file.path.parent_path(), network);
    return network;
}

} // namespace

Network openGraph(const fs::path& path, const NamedTensors& weights, const std::string& annotations,
                  Origin origin, const Progress& progress)
{
    const TorchSilence silence;
    const ModelFile file(path);
    const ExtraFiles extraFiles = extraFilesWith(annotations);
    TreeBuilder tree;
    readAnnotations(extraFiles, origin.warnings).describe(tree);
    const Format format = origin.format;
    const auto program =
        pt2::read({path, file.archive.value(), extraFiles, progress, weights}, tree, origin);
    origin.format = format;
    return std::move(tree).build(program, std::move(origin));
}

Network openModel(const fs::path& path, const Progress& progress)
{
    return openModelAt(path, {}, progress);
}

Network openModelAt(const fs::path& path, const std::string& key, const Progress& progress)
{
    loadCuda();
    const TorchSilence silence;
    std::error_code ignored;
    if (const fs::path cached = hubSnapshotOf(path); !cached.empty() && !fs::exists(path, ignored))
        return openModelAt(cached, key, progress);
    const fs::path file = fs::is_directory(path, ignored)
        ? inContext(path.string(), [&] { return weights::modelFileIn(path); })
        : path;
    return inContext(file.string(),
                     [&] { return openFile(ModelFile(file), key, {.path = path}, progress); });
}

} // namespace moduscope

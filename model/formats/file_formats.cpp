#include "model/formats/file_formats.h"

#include "model/formats/arrays/safetensors.h"
#include "model/formats/pt2/reader.h"
#include "model/formats/torchscript/reader.h"
#include "model/formats/weights/container.h"
#include "model/formats/weights/readers.h"

#include <algorithm>

namespace moduscope {
namespace {

bool isPt2(const ModelFile& file)
{
    return file.contains("archive_format");
}

bool isTorchScript(const ModelFile& file)
{
    const auto isCode = [](const std::string& name) { return name.starts_with("code/"); };
    return (file.contains("constants.pkl") && !file.contains("model.json"))
        || (file.contains("data.pkl") && std::ranges::any_of(file.archive->names(), isCode));
}

bool isSafetensors(const ModelFile& file)
{
    return !file.archive && looksLikeSafetensors(file.start);
}

bool isCheckpoint(const ModelFile& file)
{
    return file.archive
        ? file.contains("data.pkl")
        : describeForeign(file.start).empty() && weights::looksLikeLegacy(file.start);
}

bool isIndex(const ModelFile& file)
{
    // It may have a byte order mark.
    const size_t first =
        file.start.find_first_not_of(std::string_view(" \t\r\n\xEF\xBB\xBF\xFE\xFF\0", 10));
    return first != file.start.npos && file.start[first] == '{'
        && describeForeign(file.start).empty();
}

using Holds = FileFormat::Holds;

/// A file has the first that recognises it.
constexpr auto fileFormats = std::to_array<FileFormat>({
    {Holds::Program, weights::isOldExport, weights::readOldExport},
    {Holds::Program, isPt2, nullptr, pt2::read},
    {Holds::Program, isTorchScript, weights::readScriptWeights, torchscript::read},
    {Holds::Weights, isSafetensors, weights::readSafetensors},
    {Holds::Weights, isCheckpoint, weights::readCheckpoint},
    {Holds::Index, isIndex},
});

[[noreturn]] void refuseArchive(const ZipReader& archive)
{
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

[[noreturn]] void refuseOther(std::string_view start)
{
    if (const std::string foreign = describeForeign(start); !foreign.empty())
        fail("this is not a model: it is ", foreign);
    if (start.size() > 8 && start.substr(4).starts_with("PTMF"))
        fail("this mobile model is in the flatbuffer form; save it without _use_flatbuffer");
    if (std::string_view("PK\x03\x04").starts_with(start))
        fail("the archive is truncated");
    fail("this is not a PyTorch model: it is not a torch.export or TorchScript archive, a "
         "checkpoint or a "
         "safetensors file");
}

} // namespace

const FileFormat& formatOf(const ModelFile& file)
{
    for (const FileFormat& format : fileFormats) {
        if (!format.recognises(file))
            continue;
        if (file.archive)
            file.archive->checkUnpackedSize();
        return format;
    }
    if (file.archive)
        refuseArchive(*file.archive);
    refuseOther(file.start);
}

} // namespace moduscope

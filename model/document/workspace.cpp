#include "model/document/workspace.h"

#include "model/data/boxes/coco.h"
#include "model/data/files/folder_walk.h"
#include "model/data/image/idx.h"
#include "model/document/convert.h"
#include "model/eval/imported/prediction_files.h"
#include "model/formats/arrays/safetensors.h"
#include "model/formats/arrays/torch_file.h"

#include <QDir>
#include <QFileInfo>

namespace moduscope {

namespace {

/// Folders, safetensors and JSON files can also be data or recipes.
bool holdsWeights(const QFileInfo& info)
{
    if (info.isDir()) {
        const QStringList usual = {"*.index.json", "*model*.safetensors", "*model*.bin"};
        const QDir folder(info.filePath());
        return folder.exists("refs/main") || !folder.entryList(usual, QDir::Files).isEmpty();
    }
    if (info.suffix().toLower() != "safetensors")
        return info.fileName().endsWith(".index.json");
    try {
        const SafetensorsHeader header = readSafetensorsHeader(toPath(info.filePath()));
        const auto isWeight = [](const SafetensorsHeader::Entry& entry) {
            return lastComponent(entry.name).starts_with("weight");
        };
        return std::ranges::any_of(header.tensors, isWeight)
            && std::ranges::count(header.tensors, "labels", &SafetensorsHeader::Entry::name) == 0;
    } catch (const std::exception&) {
        return false; // opening it says what is wrong
    }
}

} // namespace

Workspace::FileRole Workspace::roleOf(const QString& path)
{
    const QFileInfo info(path);
    const QString suffix = info.suffix().toLower();
    if (QStringList{"csv", "tsv", "txt", "jsonl", "ndjson"}.contains(suffix)
        && looksLikePredictions(toPath(path)))
        return FileRole::Predictions;
    if (holdsWeights(info))
        return FileRole::Model;
    const QStringList data = {"npz",     "safetensors", "csv",    "tsv", "txt",  "jsonl",
                              "ndjson",  "conll",       "conllu", "iob", "iob2", "bio",
                              "parquet", "xlsx",        "yaml",   "yml"};
    if (info.isDir() || data.contains(suffix) || holdsIdx(toPath(path))
        || (suffix == "json" && cocoContentOf(toPath(path)) != CocoContent::None)
        || ((suffix == "pt" || suffix == "pth") && holdsSavedSamples(toPath(path))))
        return FileRole::Data;
    if (suffix == "npy" || isNamedLikeSample(path.toStdString()))
        return FileRole::Input;
    return suffix == "json" ? FileRole::Recipe : FileRole::Model;
}

void Workspace::open(const Request& request)
{
    const auto openData = [this, request] {
        data.open(request.data, data.options(), [this, request] {
            if (request.evaluate)
                evaluator.start();
            if (request.onData)
                request.onData();
        });
    };
    const auto openTheRest = [this, request, openData] {
        builder.whenSettled([this, request, openData] {
            if (!request.recipe.isEmpty())
                document.applyRecipeFile(request.recipe);
            if (!request.input.isEmpty())
                data.setInputFile(request.input);
            if (!request.data.isEmpty())
                builder.whenRunnable(request.data, openData);
        });
    };
    if (request.model.isEmpty())
        openTheRest();
    else if (isProject(toPath(request.model)))
        project.open({.path = request.model, .onOpened = openTheRest});
    else
        builder.open(request.model, request.key, request.architecture, openTheRest);
}

void Workspace::takeOver(Request& request)
{
    const QDir folder = QFileInfo(request.model).absoluteDir();
    for (QString* path : {&request.model, &request.data}) {
        const QFileInfo file(*path);
        if (const QString moved = fromPath(scratch.path() / toPath(file.fileName()));
            file.isFile() && file.absoluteDir() == folder && QFile::rename(*path, moved))
            *path = moved;
    }
    QDir().rmdir(folder.path());
}

Workspace::Request Workspace::demo()
{
    const auto [model, samples] = scratch.extractDemo();
    return {.model = model, .data = samples};
}

bool Workspace::showsTemporaryModel() const
{
    return document.network() && scratch.contains(document.network()->origin().path);
}

} // namespace moduscope

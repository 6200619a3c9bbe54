#include "model/handoff/exports.h"

#include "model/base/atomic_file.h"
#include "model/base/mapped_file.h"
#include "model/formats/weights/state_dict.h"
#include "model/handoff/hub_model.h"
#include "model/handoff/onnx.h"
#include "model/handoff/peft_adapter.h"
#include "model/handoff/script.h"

namespace moduscope {
namespace {

namespace fs = std::filesystem;

void requireFree(const fs::path& path, const fs::path& model, const Origin& origin)
{
    std::vector<fs::path> others = origin.weightFiles;
    others.push_back(origin.path);
    if (!model.empty())
        others.push_back(model);
    for (const auto& file : origin.files)
        others.push_back(file->path());
    std::error_code ignored;
    const auto resolved = [&](const fs::path& name) {
        return fs::weakly_canonical(fs::absolute(name), ignored);
    };
    for (const fs::path& other : others) {
        if (fs::equivalent(path, other, ignored) || resolved(path) == resolved(other))
            fail("it would overwrite ", other.string(), "; choose another name");
    }
}

std::string trainableExpressions(const Network& network)
{
    const Strings names = trainableNames(network);
    if (names.empty())
        fail("every parameter is frozen, so there is nothing to list");
    return expressionsFor(names);
}

void exportFolder(const Network& original, const Network& edited, const ExportTargets& targets,
                  const Progress& progress)
{
    const Origin& origin = edited.origin();
    requireNoSource(origin, targets.model);
    for (const auto& file : origin.files)
        requireNoSource(origin, targets.model / file->path().filename());
    inContext(origin.path.string(), [&] { origin.verify(progress); });
    AtomicFolder folder(targets.model);
    origin.reading([&] {
        if (targets.folder == FolderFormat::Peft)
            writePeftAdapter(original, edited, folder, progress);
        else
            writeHubModel(original, edited, folder, targets.shardBytes, progress);
        return true;
    });
}

} // namespace

std::string_view formatName(FolderFormat format)
{
    return format == FolderFormat::Peft ? "peft" : "hf";
}

fs::path planWeightsPath(fs::path plan)
{
    return plan.replace_extension(".weights.pth");
}

void requireExportName(const Network& network, const fs::path& target)
{
    if (!isOnnxName(target))
        inContext(target.string(), [&] { exportFormatOf(network, target); });
}

Exported exportAll(const Network& original, const Network& edited, const ExportTargets& targets,
                   const NamedTensors& sample, const Progress& progress)
{
    const Origin& origin = edited.origin();
    Exported done{.holdsAllEdits = !targets.plan.empty() || targets.folder};
    // They are committed once the model is.
    std::map<fs::path, AtomicFile> files;
    const auto write = [&](const fs::path& path, const std::function<void(std::ostream&)>& writer) {
        requireFree(path, targets.model, origin);
        const auto [file, isNew] = files.try_emplace(fs::absolute(path).lexically_normal(), path);
        if (!isNew)
            fail("it is named for two results, and can hold only one");
        file->second.write(writer);
    };
    if (!targets.plan.empty()) {
        inContext(targets.plan.string(), [&] {
            if (targets.plan.extension() != ".py")
                fail("a plan is a Python file, so the name must end in .py");
            origin.reading([&] {
                const TrainingPlan plan = makePlan(original, edited, progress);
                if (!plan.values.empty()) {
                    done.weights = planWeightsPath(targets.plan);
                    write(done.weights, [&](std::ostream& stream) {
                        weights::writeCheckpoint(plan.values, {}, {}, stream, progress);
                    });
                }
                write(targets.plan, [&](std::ostream& stream) {
                    stream << planScript(plan, done.weights.filename());
                });
                return true;
            });
        });
    }
    if (!targets.trainable.empty()) {
        inContext(targets.trainable.string(), [&] {
            write(targets.trainable,
                  [&](std::ostream& stream) { stream << trainableExpressions(edited); });
        });
    }

    if (targets.folder) {
        inContext(targets.model.string(),
                  [&] { exportFolder(original, edited, targets, progress); });
        done.summary = "Read back, it has the same tensors.";
    } else if (isOnnxName(targets.model)) {
        // It cannot be opened again, so the edits still count as unsaved.
        done.summary = exportOnnx(edited, targets.model, sample, progress);
        done.result.outputsChecked = true;
    } else if (!targets.model.empty()) {
        done.result = exportModel(edited, targets.model, sample, progress);
        done.holdsAllEdits = done.holdsAllEdits || done.result.holdsAllEdits;
        done.summary = done.result.summary();
    }
    for (auto& entry : files)
        inContext(entry.first.string(), [&] { entry.second.commit(); });
    return done;
}

std::string codeFor(Code code, const Network& original, const Network& edited,
                    const Progress& progress)
{
    if (code == Code::Expressions)
        return trainableExpressions(edited);
    return edited.origin().reading([&] {
        if (code == Code::LoraConfig)
            return loraConfigCode(original, edited, progress);
        const TrainingPlan plan = makePlan(original, edited, progress);
        if (!plan.values.empty())
            fail("the steps have made new weights, such as ", plan.values.front().name,
                 ", which the plan needs in a file beside it. Export it instead");
        return planScript(plan, {});
    });
}

} // namespace moduscope

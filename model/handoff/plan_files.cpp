#include "model/handoff/plan_files.h"

#include "model/base/atomic_file.h"
#include "model/base/mapped_file.h"
#include "model/formats/weights/state_dict.h"
#include "model/handoff/script.h"

namespace moduscope {
namespace {

namespace fs = std::filesystem;

void requireFree(const fs::path& path, const fs::path& model, const Origin& origin)
{
    std::vector<fs::path> others = {model, origin.path};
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

} // namespace

fs::path planWeightsPath(fs::path plan)
{
    return plan.replace_extension(".weights.pth");
}

PlannedExport exportWithPlan(const Network& original, const Network& edited,
                             const ExportTargets& targets, const NamedTensors& sample,
                             const Progress& progress)
{
    const Origin& origin = original.origin();
    PlannedExport done;
    std::optional<AtomicFile> script;
    std::optional<AtomicFile> weights;
    inContext(targets.plan.string(), [&] {
        if (targets.plan.extension() != ".py")
            fail("a plan is a Python file, so the name must end in .py");
        requireFree(targets.plan, targets.model, origin);
        script.emplace(targets.plan);
        origin.reading([&] {
            const TrainingPlan plan = makePlan(original, edited, progress);
            if (!plan.values.empty()) {
                done.weights = planWeightsPath(targets.plan);
                requireFree(done.weights, targets.model, origin);
                weights.emplace(done.weights).write([&](std::ostream& stream) {
                    weights::writeCheckpoint(plan.values, {}, {}, stream, progress);
                });
            }
            script->write(
                [&](std::ostream& stream) { stream << planScript(plan, done.weights.filename()); });
            return true;
        });
    });

    done.result = exportModel(edited, targets.model, sample, progress);
    inContext(targets.plan.string(), [&] {
        if (weights)
            weights->commit();
        script->commit();
    });
    done.result.holdsAllEdits = true;
    return done;
}

} // namespace moduscope

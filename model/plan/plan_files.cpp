#include "model/plan/plan_files.h"

#include "model/formats/weights/state_dict.h"
#include "model/io/mapped_file.h"
#include "model/plan/script.h"

namespace moduscope {
namespace {

namespace fs = std::filesystem;

void requireFree(const fs::path& path, std::vector<fs::path> others, const Origin& origin)
{
    others.push_back(origin.path);
    for (const auto& file : origin.files)
        others.push_back(file->path());
    for (const fs::path& other : others) {
        std::error_code ignored;
        if (fs::equivalent(path, other, ignored)
            || fs::weakly_canonical(fs::absolute(path), ignored)
                == fs::weakly_canonical(fs::absolute(other), ignored))
            fail("it would overwrite ", other.string(), "; choose another name");
    }
}

} // namespace

PlanFiles::PlanFiles(const Network& original, const Network& edited, const Recipe& recipe,
                     fs::path script, const std::vector<fs::path>& others, const Progress& progress)
    : m_scriptPath(std::move(script))
{
    inContext(m_scriptPath.string(), [&] {
        if (m_scriptPath.extension() != ".py")
            fail("a plan is a Python file, so the name must end in .py");
        requireFree(m_scriptPath, others, original.origin());
        m_script.emplace(m_scriptPath);
        const TrainingPlan plan =
            original.origin().reading([&] { return makePlan(original, edited, recipe, progress); });
        for (const std::string& step : plan.notReproduced)
            m_warnings.push_back(concat("The plan cannot reproduce ", step, '.'));

        if (!plan.values.empty()) {
            m_weightsPath = fs::path(m_scriptPath).replace_extension(".weights.pth");
            requireFree(m_weightsPath, others, original.origin());
            m_weights.emplace(m_weightsPath).write([&](std::ostream& stream) {
                weights::writeCheckpoint(plan.values, {}, {}, stream, progress);
            });
            original.origin().requireUnchanged();
        }
        m_script->write(
            [&](std::ostream& stream) { stream << planScript(plan, m_weightsPath.filename()); });
    });
}

void PlanFiles::commit()
{
    inContext(m_scriptPath.string(), [&] {
        if (m_weights)
            m_weights->commit();
        m_script->commit();
    });
}

} // namespace moduscope

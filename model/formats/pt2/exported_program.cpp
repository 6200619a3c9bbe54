#include "model/formats/pt2/exported_program.h"

#include "model/base/checksum.h"
#include "model/core/torch_types.h"
#include "model/formats/pt2/compiler.h"
#include "model/formats/pt2/rewriter.h"
#include "model/formats/pt2/writer.h"

namespace moduscope::pt2 {
namespace {

/// What runs and what is saved come from one graph.
class ExportedProgram : public Program {
public:
    explicit ExportedProgram(std::shared_ptr<const Archive> archive)
        : m_archive(std::move(archive))
    {
    }

    const Listing& listing() const override { return m_archive->listing; }
    const ExtraFiles& extraFiles() const override { return m_archive->extraFiles; }

    ir::Graph lower(const Network& network, const GraphRequest& request) const override
    {
        if (!listing().obstacle.empty())
            fail(listing().obstacle);
        ir::Graph graph = compile(*m_archive, network, request);
        if (!network.origin().files.empty())
            graph.checkWeights = [files = Origin{.files = network.origin().files}] {
                files.requireUnchanged();
            };
        return graph;
    }

    std::shared_ptr<const Program> rewritten(const Rewrite& rewrite) const override
    {
        auto archive = std::make_shared<Archive>(*m_archive);
        applyRewrite(*archive, rewrite);
        return makeProgram(std::move(archive));
    }

    bool hasEdits() const override { return m_archive->isRewritten; }

    std::string digest() const override
    {
        // Without each node's metadata, whose stack traces tell where the file was made.
        const Json& graph = m_archive->model.at("graph_module").at("graph");
        Checksum sum;
        for (const Json& node : listAt(graph, "nodes")) {
            for (const char* key : {"target", "inputs", "outputs"})
                sum.add(jsonText(node.at(key)));
        }
        for (const auto& [name, value] : m_archive->constants)
            addValues(value.torch(), sum.add(name));
        return sum.add(jsonText(graph.at("outputs"))).text();
    }

    void save(const Network& network, const ExtraFiles& extraFiles,
              std::ostream& stream) const override
    {
        write(*m_archive, network, extraFiles, stream);
    }

private:
    std::shared_ptr<const Archive> m_archive;
};

} // namespace

std::shared_ptr<const Program> makeProgram(std::shared_ptr<Archive> archive)
{
    const Findings findings = examine(*archive);
    archive->listing.obstacle = findings.obstacle;
    archive->listing.recordedInTraining = findings.recordedInTraining;
    return std::make_shared<ExportedProgram>(std::move(archive));
}

} // namespace moduscope::pt2

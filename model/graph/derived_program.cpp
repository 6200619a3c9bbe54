#include "model/graph/derived_program.h"

namespace moduscope {
namespace {

class DerivedProgram : public Program {
public:
    DerivedProgram(Network source, std::function<ir::Graph(const GraphRequest&)> lower)
        : m_source(std::move(source))
        , m_lower(std::move(lower))
    {
    }

    const Listing& listing() const override { return m_source.program().listing(); }
    const ExtraFiles& extraFiles() const override { return m_source.program().extraFiles(); }

    ir::Graph lower(const Network& /*network*/, const GraphRequest& request) const override
    {
        return m_lower(request);
    }

    std::shared_ptr<const Program> rewritten(const Rewrite& /*rewrite*/) const override
    {
        fail("a derived forward pass cannot be edited");
    }

    void save(const Network& /*network*/, const ExtraFiles& /*extraFiles*/,
              std::ostream& /*stream*/) const override
    {
        fail("a derived forward pass cannot be saved");
    }

private:
    Network m_source;
    std::function<ir::Graph(const GraphRequest&)> m_lower;
};

} // namespace

Network withGraph(const Network& network, std::function<ir::Graph(const GraphRequest&)> lower)
{
    Network result = network;
    result.setProgram(std::make_shared<DerivedProgram>(network, std::move(lower)));
    return result;
}

} // namespace moduscope

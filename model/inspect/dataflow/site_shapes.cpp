#include "model/inspect/dataflow/site_shapes.h"

#include "model/runtime/runner.h"

namespace moduscope {

SiteShapes siteShapes(const Network& network, const NamedTensors& inputs, const RunOptions& run,
                      const Progress& progress)
{
    PassResult pass = Runner(network, run, {.allShapes = true}).run(inputs, progress);
    SiteShapes shapes(network.program().listing().sites.size());
    for (CallRecord& record : pass.records) {
        if (!shapes.at(record.site))
            shapes[record.site] = std::move(record.shapes);
    }
    std::vector<Shape>& given = shapes.front().emplace();
    for (const NamedTensor& input : inputs)
        given.push_back(input.value.shape());
    return shapes;
}

} // namespace moduscope

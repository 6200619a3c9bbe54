#pragma once

#include "model/base/progress.h"
#include "model/core/device.h"
#include "model/graph/listing.h"
#include "model/graph/observer.h"
#include "model/graph/rewrite.h"

#include <map>
#include <ostream>

namespace moduscope {

class Network;
namespace ir {
struct Graph;
}

/// What Program::lower() is asked for.
struct GraphRequest {
    RunOptions run;
    /// By SiteId, whether the graph marks where the site starts and ends. It may be shorter than
    /// the listing. Site 0 is never marked, since its output is the run's.
    std::vector<bool> taps;
    /// Every operator must be a node, for passes to work on. Otherwise a program may make its whole
    /// forward pass one node.
    bool isFlat = false;

    bool isTapped(SiteId site) const { return site < std::ssize(taps) && taps[site]; }
};

/// The `extra/` files of an archive, by name.
using ExtraFiles = std::map<std::string, std::string>;

/// What runs a network. Everything above this interface is written once for all file formats.
/// Programs are immutable and may be used from several threads.
class Program {
public:
    virtual ~Program() = default;

    virtual const Listing& listing() const = 0;
    virtual const ExtraFiles& extraFiles() const = 0;

    /// The forward pass with the network's tensors, as the executor runs it. Throws
    /// ir::UnsupportedGraph if a flat graph is asked for and there is none.
    virtual ir::Graph lower(const Network& network, const GraphRequest& request) const = 0;
    /// Throws Error for a change that does not fit the graph.
    virtual std::shared_ptr<const Program> rewritten(const Rewrite& rewrite) const = 0;

    /// Whether it differs from the file's.
    virtual bool hasEdits() const { return false; }
    /// A hash of its operators and constants as they are now, without the network's tensors.
    virtual std::string digest() const { return {}; }

    /// Writes the program with the network's tensors, in the format that it came from.
    virtual void save(const Network& network, const ExtraFiles& extraFiles,
                      std::ostream& stream) const = 0;
};

} // namespace moduscope

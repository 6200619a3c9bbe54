#pragma once

#include "model/graph/rewrite.h"
#include "model/transforms/transform.h"

namespace moduscope {

/// Collects changes to the modules and tensors of a network and to its program, and makes them
/// together. Until then the network's tree is as it was.
class Surgery {
public:
    explicit Surgery(Network& network);

    /// The network as it was when the surgery began.
    const Network& before() const { return m_before; }

    /// Gives a name a tensor of its own, which unties it. The name need not exist, but its module
    /// must.
    void setTensor(const std::string& name, TensorEntry entry);
    void removeTensor(const std::string& name);
    /// A copy to change.
    Module& module(const std::string& path);
    /// Makes a module an Identity, or a wrapper an alias, of one of its inputs.
    void bypass(const std::string& path, size_t input = 0);

    void finish();

    Rewrite rewrite;

private:
    Network& m_network;
    Network m_before;
    std::map<std::string, Module> m_modules;
};

/// The snippet that hands on one of its inputs.
Snippet passingOn(size_t input = 0);

} // namespace moduscope

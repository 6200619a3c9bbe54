#include "model/core/traversal.h"
#include "model/document/convert.h"
#include "tests/qt/support.h"

namespace moduscope::test {
namespace {

ModulePtr node(const char* type, std::vector<Module::Child> children = {})
{
    return share({.qualifiedType = type, .children = std::move(children)});
}

/// The Linear is reachable twice, and is the only module with a parameter.
Network sample()
{
    const ModulePtr linear = share({.qualifiedType = "Linear", .tensors = {{"weight", 0}}});
    const ModulePtr list = node("List", {{"1", linear}, {"0", node("ReLU")}});
    return {node("Net", {{"list", list}, {"again", linear}, {"last", node("Tanh")}}),
            {{Tensor::fromFloats({1, 2}, {2}), TensorKind::Parameter, true}}};
}

QString printed(const Module& module)
{
    QStringList children;
    for (const Module::Child& child : module.children)
        children.append(toQt(child.name) + '=' + printed(*child.module));
    return toQt(module.type()) + (children.isEmpty() ? "" : '(' + children.join(' ') + ')');
}

QString visits(const Network& network, const Traversal& traversal)
{
    QStringList seen;
    walk(
        network,
        [&](const Visit& at) { seen << toQt(concat(at.index, ':', at.prefix, '/', at.name)); },
        traversal);
    return seen.join(' ');
}

} // namespace

class TraversalTest : public QObject {
    Q_OBJECT
private slots:
    void walksParentFirstAndSharedModulesOnce()
    {
        QCOMPARE(visits(sample(), {}), "0:/ 0:/list 0:list/1 1:list/0 2:/last");
        QCOMPARE(visits(sample(), {.root = "list.0"}), "1:list/0");
        QCOMPARE(visits(sample(), {.leafOnly = true}), "0:list/1");
        VERIFY_CONTAINS(errorOf([] { visits(sample(), {.root = "lost"}); }), "'lost'");
    }

    void mapPutsTheResultInEveryPlace()
    {
        Network network = sample();
        int calls = 0;
        map(network, [&](const Visit&) { return ++calls, node("New"); }, {.leafOnly = true});
        QCOMPARE(printed(*network.root()), "Net(list=List(1=New 0=ReLU) again=New last=Tanh)");
        QCOMPARE(calls, 1);
        QCOMPARE(network.module("again"), network.module("list.1"));
        QCOMPARE(network.countParameters().total, 0);
    }

    void mapNeverVisitsWhatItInserted()
    {
        Network network = sample();
        map(network,
            [](const Visit& at) {
                return node("Wrap", {{"in", at.module}});
            },
            {.root = "list"});
        QCOMPARE(
            printed(*network.root()),
            "Net(list=Wrap(in=List(1=Wrap(in=Linear) 0=Wrap(in=ReLU))) again=Linear last=Tanh)");
        QVERIFY(network.outline().findTensor("list.in.1.in.weight"));
    }

    void failedMapChangesNothing()
    {
        Network network = sample();
        const ModulePtr before = network.root();
        const auto function = [](const Visit& at) {
            return at.name == "last" ? nullptr : node("New");
        };
        VERIFY_CONTAINS(errorOf([&] { map(network, function); }), "last");
        QCOMPARE(network.root(), before);
    }

    void forallRecursesOnlyWhenAsked()
    {
        const auto isNoReLU = [](const Visit& at) { return at.module->type() != "ReLU"; };
        QVERIFY(forall(sample(), "list", isNoReLU));
        QVERIFY(!forall(sample(), "list", isNoReLU, true));
        QVERIFY(forall(sample(), "last", isNoReLU, true));
    }

    void childrenCanBeAddedReplacedAndRemoved()
    {
        Module root = *sample().root();
        root.addChild("extra", node("A"));
        root.replaceChild("list", node("B"));
        root.removeChild("again");
        for (const char* bad : {"", "a.b", "last"})
            QVERIFY2(!errorOf([&] { root.addChild(bad, node("C")); }).isEmpty(), bad);
        VERIFY_CONTAINS(errorOf([&] { root.removeChild("again"); }), "'again'");
        QCOMPARE(printed(root), "Net(list=B last=Tanh extra=A)");
    }

    void copyIsIndependentAndTiesCountOnce()
    {
        const Network original = sample();
        Network copy = original;
        copy.tensor(0).requiresGrad = false;
        copy.replaceModule("list.0", node("New"));
        QCOMPARE(original.countParameters().trainable, 2);
        QCOMPARE(copy.countParameters().trainable, 0);
        QCOMPARE(toQt(original.module("list.0")->type()), "ReLU");
    }
};

const bool traversalRegistered = registerSuite<TraversalTest>("traversal");

} // namespace moduscope::test

#include "traversal_test.moc"

#include "model/document/convert.h"
#include "model/transforms/transform.h"
#include "tests/qt/support.h"

namespace moduscope::test {

class StepsTest : public QObject {
    Q_OBJECT
private slots:
    void stepSharesWhatItLeaves_data() { addFormatRows(); }

    void stepSharesWhatItLeaves()
    {
        QFETCH(QString, file);
        const Network original = openFixture(file);
        const std::vector<float> before = original.tensor("fc.weight").value.toFloats();
        const Network frozen = applyStep(original, {"freeze"}).network;
        const Network scaled = applyStep(frozen, {"scale", "fc", false, {{"factor", 2.0}}}).network;

        QVERIFY(frozen.computesSameAs(original));
        QVERIFY(!scaled.computesSameAs(original));
        for (const Outline::TensorName& name : original.outline().tensorNames()) {
            QCOMPARE(
                scaled.tensor(name.name).value.sharesMemoryWith(original.tensor(name.name).value),
                name.name != "fc.weight");
        }
        QVERIFY(original.tensor("fc.weight").requiresGrad);
        QCOMPARE(original.tensor("fc.weight").value.toFloats(), before);
        QCOMPARE(scaled.tensor("fc.weight").value.toFloats()[3], 2 * before[3]);
    }

    void leafOnlySkipsModulesWithoutParameters()
    {
        const Step step{"activation", ".", /*leafOnly=*/true, {{"name", std::string("gelu")}}};
        VERIFY_CONTAINS(errorOf([&] { applyStep(openFixture("pt2.pt2"), step); }), "no activation");
    }

    void recipeSurvivesItsText()
    {
        const Recipe recipe = {
            {"freeze", "!fc \"quoted\"", false, {{"statistics", false}}},
            {"scale", ".", true, {{"factor", 0.1}, {"tensor", std::string("bias")}}}};
        QVERIFY(parseRecipe(recipeText(recipe)) == recipe);
        QCOMPARE(toQt(describe(recipe[1])), "scale all (factor 0.1, tensor bias, leaf_only)");

        const std::string text = recipeText(
            parseRecipe(R"({"steps": [{"op": "load_weights", "path": "w", "skip": ["a=b"]}]})"));
        VERIFY_CONTAINS(toQt(text), R"("a=b")");
    }

    void aStepThatIsOffNeedsNoFile()
    {
        const QTemporaryDir folder;
        const std::filesystem::path path = toPath(folder.filePath("recipe.json"));
        Step step{"set_tensors", ".", false, {{"path", std::string("/gone.safetensors")}}};
        VERIFY_CONTAINS(errorOf([&] { saveRecipe({step}, path); }), "gone.safetensors");
        step.enabled = false;
        saveRecipe({step}, path);
        QVERIFY(loadRecipe(path) == Recipe{step});
    }
};

const bool stepsRegistered = registerSuite<StepsTest>("steps");

} // namespace moduscope::test

#include "steps_test.moc"

#include "widgets/common/entity_switch.h"

#include "model/document/sample_review.h"

namespace moduscope {

EntitySwitch::EntitySwitch(SampleReview& review)
{
    setObjectName("entities");
    setExpanding(false);
    addTab(tr("Tokens"));
    addTab(tr("Entities"));
    const auto follow = [this, &review] {
        const QSignalBlocker blocker(this);
        setCurrentIndex(review.showsEntities() ? 1 : 0);
        // Not before it has a parent, or it would be a window.
        if (const bool isOfUse = review.asked().run && review.asked().run->entityMatrix;
            !isOfUse || parentWidget() != nullptr)
            setVisible(isOfUse);
    };
    connect(&review, &SampleReview::changed, this, follow);
    connect(this, &QTabBar::currentChanged, &review,
            [&review](int tab) { review.setShowsEntities(tab == 1); });
    follow();
}

} // namespace moduscope

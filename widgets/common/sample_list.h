#pragma once

#include "model/document/sample_listing.h"

#include <QListView>

namespace moduscope {

class SampleDelegate;
class SampleModel;
class SampleShelf;

/// A listing as a grid of pictures, or as a list of passages or lines.
class SampleList : public QListView {
    Q_OBJECT
public:
    SampleList(const char* name, const QString& accessibleName, SampleShelf& shelf);

    /// May be null.
    void setListing(const std::shared_ptr<const SampleListing>& listing);
    bool shows(const std::shared_ptr<const SampleListing>& listing) const;
    void setPictureSide(int side);

private:
    SampleModel* m_model;
    SampleDelegate* m_delegate;
};

} // namespace moduscope

id: library-too-old
group: libraries
severity: error
needs: [layers]
summary: The only copy of a library lacks a symbol or version that is needed
why: A binary built against a newer glibc, libstdc++, NCCL or cuDNN does not load with an older one.
symptom: version `GLIBCXX_3.4.30' not found
fix: upgrade the library, or use a build made for an older system
quiet_on: conda's own libstdc++ winning the search
